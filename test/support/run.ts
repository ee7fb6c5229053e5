import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));
export const NODEFLEET = [process.execPath, `${ROOT}dist/cli/main.js`] as const;

export interface Result {
  code: number | string;
  stdout: string;
  stderr: string;
}

/** Runs a command in the project's root. A non-zero exit is a result, not an error. */
export function run(
  [program, ...args]: readonly [string, ...string[]],
  env = process.env,
  input = '',
): Promise<Result> {
  return new Promise((resolve) => {
    const child = execFile(program, args, { env, cwd: ROOT, maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? String(error.signal)) : 0, stdout, stderr }),
    );
    // A command may end without reading its input.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

export function stdoutOf({ code, stdout, stderr }: Result): string {
  if (code !== 0) throw new Error(`the command ended with ${code}: ${stderr}${stdout}`);
  return stdout;
}
