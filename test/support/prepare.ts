import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { findPrograms } from '../../src/sandbox/programs/find.js';

/** Runs once, and only when a test needs a sandbox. Workers cannot download: they are held to loopback. */
export async function setup() {
  await Promise.all([
    promisify(execFile)('npm', ['run', '--silent', 'build']).catch((error) => {
      throw new Error(`the build failed:\n${error.stdout}${error.stderr}`);
    }),
    findPrograms({ env: process.env, progress: console.error }),
  ]);
}
