import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startSandbox, type SandboxOptions } from '../src/sandbox/sandbox.js';
import { OPERATOR_USER, readAuditLog } from '../test/support/audit.js';
import { rawApi } from '../test/support/raw-api.js';
import { NODEFLEET } from '../test/support/run.js';

export type RigOptions = Pick<SandboxOptions, 'bootDelayMs' | 'heartbeatMs' | 'catalog' | 'unthrottled'>;

/** A sandbox with a running operator, instant boot and no rate limits, unless the options say otherwise. */
export async function startRig(options: RigOptions = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'nodefleet-bench-'));
  const defaults = { unthrottled: true, nodefleet: NODEFLEET, env: process.env, progress: console.error };
  const sandbox = await startSandbox({ dir, ...defaults, ...options });
  const operator = sandbox.spawnOperator();
  const port = await operator.started();
  return {
    ...sandbox,
    ...rawApi(() => sandbox.controlPlane.client('admin')),
    operator: Object.assign(operator, { port }),
    /** The operator's writes to the API server so far, Events and Leases aside. */
    writes: () =>
      readAuditLog(sandbox.paths.auditLog).filter(
        ({ user, resource }) => user === OPERATOR_USER && resource !== 'events' && resource !== 'leases',
      ),
    async stop() {
      await sandbox.stop();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

export type Rig = Awaited<ReturnType<typeof startRig>>;
