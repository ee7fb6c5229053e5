import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { TestContext } from 'vitest';

/** The path of the first of these programs that is installed. Without one, the test is skipped and says why. */
export function needProgram({ skip }: TestContext, ...names: string[]): string {
  const folders = [process.env.NODEFLEET_BIN_DIR, ...(process.env.PATH ?? '').split(delimiter)].filter(Boolean);
  const paths = names.flatMap((name) => folders.map((folder) => join(folder as string, name)));
  return paths.find((path) => existsSync(path)) ?? skip(`skipped: ${names[0]} is not installed`);
}
