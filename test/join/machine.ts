import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import type { Machine } from '../../src/sandbox/cloud/machine.js';
import { filesOf } from '../bootstrap/files.js';
import { ROOT } from '../support/run.js';
import { scratchFolder } from '../support/scratch.js';

/** Boots the user data on a machine of its own, from which the API server is reached at `port` and nothing else is. */
export async function boot({ name, userData }: Machine, { tools, apiServer, port }) {
  const folder = scratchFolder();
  for (const [path, content] of Object.entries<string>(filesOf(userData))) {
    const file = join(folder, 'files', path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode: 0o600 });
  }

  const apiPort = Number(new URL(apiServer).port);
  const forwarder = createServer((client) => pipeline(client, connect(apiPort, '127.0.0.1'), client, () => undefined));
  await once(forwarder.listen(join(folder, 'api.sock')), 'listening');

  const log = openSync(join(folder, 'console.log'), 'a');
  const output = () => readFileSync(join(folder, 'console.log'), 'utf8');
  const machine = spawn('bash', [`${ROOT}test/join/machine.sh`, folder, name], {
    env: { PATH: process.env.PATH, TOOLS: tools, NODE: process.execPath, PORT: String(port) },
    // Detached, so that it outlives Ctrl-C for long enough to clean up.
    detached: true,
    stdio: ['pipe', log, log],
  });
  const ended = once(machine, 'exit');

  let last = '';
  onTestFailed(() => console.error(`The end of ${name}'s console:\n${last.split('\n').slice(-60).join('\n')}`));
  onTestFinished(async () => {
    machine.stdin.end();
    const [code] = await ended;
    forwarder.close();
    last = output();
    expect(code, 'the machine cleaned up').toBe(0);
  }, 30_000);
  return { output };
}
