// The seven statuses, and what the operator does while it is in doubt. Faults here strike the whole account.
import { describe, expect, test } from 'vitest';
import { eventually, useSandbox } from '../../support/sandbox.js';
import { conditionOf, namesOf, scenario } from '../../support/scenario.js';

const sandbox = useSandbox({
  operator: { args: ['--inventory-interval', '300ms', '--unknown-grace', '1s', '--launch-grace', '4s'] },
});

const CONDITIONS = {
  PROVISIONING: 'NodesProvisioning',
  NOT_CONNECTED: 'NodesNotConnected',
  NOT_READY: 'NodesNotReady',
  READY: 'NodesReady',
  MISSING: 'NodesMissing',
  STOPPED: 'NodesStopped',
  UNKNOWN: 'NodesUnknown',
};

const seenEverywhere = (pool, phase) =>
  eventually(async () => {
    const [{ metadata, status }] = await pool.fleetNodes();
    expect(status.phase).toBe(phase);
    expect(conditionOf({ status }, 'Ready').status).toBe(phase === 'READY' ? 'True' : 'False');
    for (const parent of [await pool.pool(), await pool.fleet()]) {
      expect(parent.status.nodes[phase]).toBe(1);
      expect(
        parent.status.conditions.filter(({ type, status: holds }) => type.startsWith('Nodes') && holds === 'True'),
      ).toMatchObject([{ type: CONDITIONS[phase], reason: phase, message: expect.stringContaining(metadata.name) }]);
    }
  });

/** Resolves once the operator has read the cloud several more times. */
function reread() {
  const { reads } = sandbox.cloud.calls.hetzner;
  return eventually(() => sandbox.cloud.calls.hetzner.reads >= reads + 12);
}

describe.concurrent('each status is seen on the FleetNode, the pool and the Fleet', () => {
  test.for([
    ['PROVISIONING', 'slow-boot'],
    ['NOT_CONNECTED', 'never-joins'],
  ])('%s', async ([phase, kind], context) => {
    const pool = scenario(sandbox, kind);
    sandbox.fault({ kind, namePrefix: pool.namePrefix, delayMs: 3_600_000 }, context);
    await pool.apply({ replicas: 1 });
    await seenEverywhere(pool, phase);
    await sandbox.delete('NodePool', pool.name);
    await pool.gone();
  });

  test.for([
    ['NOT_READY', (id) => sandbox.cloud.setKubelet(id, 'dead'), (id) => sandbox.cloud.setKubelet(id, 'ready')],
    ['STOPPED', (id) => sandbox.cloud.stop(id), (id) => sandbox.cloud.start(id)],
    ['UNKNOWN', (id) => sandbox.cloud.enterUnheardOfState(id), (id) => sandbox.cloud.start(id)],
  ])('%s, and READY again', async ([phase, provoke, mend]) => {
    const pool = scenario(sandbox, phase.toLowerCase().replace('_', '-'));
    const [{ id }] = await pool.start({ replicas: 1 });
    provoke(id);
    await seenEverywhere(pool, phase);
    mend(id);
    await seenEverywhere(pool, 'READY');
  });

  test('MISSING', async () => {
    const pool = scenario(sandbox, 'lost');
    const [{ id }] = await pool.start({ replicas: 1, repair: { enabled: false } });
    sandbox.cloud.remove(id);
    await seenEverywhere(pool, 'MISSING');
  });

  test('a Node that something else deleted is NOT_CONNECTED, and starts no replacement', async () => {
    const pool = scenario(sandbox, 'nodeless');
    const [{ name }] = await pool.start({ replicas: 1, repair: { after: '0s' } });
    await sandbox.delete('Node', name);
    await seenEverywhere(pool, 'NOT_CONNECTED');
    await pool.replanned();
    expect(pool.launched()).toHaveLength(1);
  });

  test('a Node with another provider id is reported and kept', async (context) => {
    const pool = scenario(sandbox, 'mismatch');
    sandbox.fault({ kind: 'wrong-provider-id', namePrefix: pool.namePrefix }, context);
    const [{ name }] = await pool.start({ replicas: 1 });
    await pool.shows('ProviderIDMatches', { status: 'False' }, 'FleetNode', name);
    expect(pool.launched()).toHaveLength(1);
  });

  test('a machine that reads do not show yet is not bought again', async (context) => {
    const pool = scenario(sandbox, 'lagging');
    sandbox.fault({ kind: 'read-lag', namePrefix: pool.namePrefix, delayMs: 2000 }, context);
    await pool.start({ replicas: 3, repair: { after: '0s' } });
    expect(pool.launched()).toHaveLength(3);
  });
});

describe('bad reads remove nothing', () => {
  const pool = scenario(sandbox, 'doubted');
  const phases = async () => (await pool.fleetNodes()).map(({ status }) => status.phase);

  test.for([
    ['empty-list', 'READY'],
    ['partial-list', 'READY'],
    ['fail-page', 'UNKNOWN'],
    ['fail-reads', 'UNKNOWN'],
    ['revoked-token', 'UNKNOWN'],
  ])('under %s nodes are %s', async ([kind, phase]) => {
    const machines = await pool.start({ replicas: 4, repair: { after: '0s' } });
    const { writes } = sandbox.cloud.calls.hetzner;
    const clear = sandbox.fault({ kind });
    if (phase === 'READY') await reread();
    await eventually(async () => expect(await phases()).toEqual([phase, phase, phase, phase]));
    await pool.replanned();
    clear();
    expect(namesOf(await pool.settled(4))).toEqual(namesOf(machines));
    expect(sandbox.cloud.calls.hetzner.writes).toBe(writes);
  });

  test('no drain starts while the cloud cannot be used', async () => {
    const clear = sandbox.fault({ kind: 'revoked-token' });
    await pool.waitsFor('CredentialsRejected');
    await pool.edit({ replicas: 3 });
    await pool.waitsFor('CredentialsRejected');
    expect((await pool.nodes()).filter(({ spec }) => spec.unschedulable)).toEqual([]);
    clear();
    await pool.settled(3);
  });
});
