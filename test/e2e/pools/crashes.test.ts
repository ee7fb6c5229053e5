// The operator dies, doubles, loses the API server or loses its objects. The tests run in order.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { eventually, useSandbox } from '../../support/sandbox.js';
import { namesOf, scenario } from '../../support/scenario.js';

const sandbox = useSandbox({ operator: false, bootDelayMs: 400 });

const QUICK = ['--inventory-interval', '500ms', '--launch-grace', '2s'];
const start = (...args) => sandbox.startOperator({ args: ['--no-leader-election', ...QUICK, ...args] });
const restart = async (...args) => {
  await sandbox.operator.kill();
  await start(...args);
};

/** Makes a machine like one of the pool's, which never joins. */
function copyOf(machine, name, tags = {}) {
  const id = String(sandbox.cloud.nextNumber());
  const identity = { id, name, providerID: `hcloud://${id}`, userData: '' };
  return sandbox.cloud.launch({ ...machine, ...identity, tags: { ...machine.tags, 'nodefleet-node': name, ...tags } });
}

async function dropWithoutCleanup(kind, name) {
  await sandbox.patch(kind, name, { metadata: { finalizers: null } });
  await sandbox.delete(kind, name);
}

const asBackedUp = ({ apiVersion, kind, metadata: { name, labels, annotations, finalizers }, spec }) => ({
  apiVersion,
  kind,
  metadata: { name, labels, annotations, finalizers },
  spec,
});

test('killed at random moments of a scale-up to 30, the operator buys exactly 30', async () => {
  const pool = scenario(sandbox, 'killed');
  await pool.apply({ replicas: 0 });
  const moments = fc.sample(fc.integer({ min: 1, max: 12 }), { seed: 2, numRuns: 5 });
  for (const [round, writes] of moments.entries()) {
    await pool.edit({ replicas: 6 * (round + 1) });
    const before = sandbox.auditWrites().length + pool.launched().length;
    const operator = sandbox.spawnOperator({ args: ['--no-leader-election', ...QUICK] });
    await operator.until(() => sandbox.auditWrites().length + pool.launched().length >= before + writes);
    await operator.kill();
  }
  await start();
  await pool.settled(30);
  expect(pool.launched()).toHaveLength(30);
});

test('with answers lost after the cloud acted, there are exactly 30', async () => {
  const pool = scenario(sandbox, 'unanswered');
  sandbox.fault({ kind: 'lose-response', count: 20 });
  sandbox.fault({ kind: 'read-lag', namePrefix: pool.namePrefix, delayMs: 1000 });
  await pool.start({ replicas: 30, disruption: { maxUnavailable: 30 } });
  expect(pool.launched()).toHaveLength(30);
  sandbox.fault({ kind: 'lose-response', count: 10 });
  await pool.edit({ replicas: 0 });
  await pool.settled(0);
});

test('a machine that a dying operator launched, and that never joins, counts as a failed join', async (context) => {
  const pool = scenario(sandbox, 'unrecorded');
  sandbox.fault({ kind: 'never-joins', namePrefix: pool.namePrefix }, context);
  sandbox.cloud.once('write', () => sandbox.operator.signal('SIGKILL'));
  await pool.apply({ replicas: 1, repair: { joinTimeout: '10s' } });
  await sandbox.operator.exited;
  // A launch is given up 15 seconds after its order at the soonest.
  const [{ metadata }] = await pool.fleetNodes();
  await eventually(() => Date.now() > Date.parse(metadata.creationTimestamp) + 15_000);
  await start();

  const retired = await eventually(async () => (await pool.events('Retiring'))[0] ?? false);
  expect(retired).toContain(`${metadata.name} (NeverJoined`);
  await sandbox.delete('NodePool', pool.name);
  await pool.gone();
});

test('work goes on after the API server restarts', async () => {
  const pool = scenario(sandbox, 'outage');
  const [{ id }] = await pool.start({ replicas: 2, repair: { enabled: false } });
  await sandbox.restartApiServer(() => sandbox.cloud.stop(id));
  await pool.shows('NodesStopped', { status: 'True' });
  sandbox.cloud.start(id);
  await pool.edit({ replicas: 3 });
  await pool.settled(3);
  expect(pool.launched()).toHaveLength(3);
});

test('a FleetNode that cannot be read holds up its pool, which says so, until it is mended', async () => {
  const pool = scenario(sandbox, 'garbled');
  const [{ name }] = await pool.start({ replicas: 1 });
  const edit = (labels) => sandbox.patch('FleetNode', name, { spec: { launch: { template: { labels } } } });
  await edit('no map');
  await eventually(() => sandbox.operator.log().includes('Cannot read an object'));
  await pool.edit({ replicas: 2 });
  await eventually(async () => expect(await pool.events('CachesStale')).toEqual([expect.stringContaining(name)]));
  expect(pool.launched()).toHaveLength(1);

  await edit(null);
  await pool.settled(2);
});

test('a restore without UIDs or status adopts what runs, with or without its FleetNodes', async () => {
  const pool = scenario(sandbox, 'restored');
  const machines = await pool.start({ replicas: 4, template: { revision: 'a' }, repair: { joinTimeout: '30s' } });
  const [kept, alsoKept, ...lost] = await pool.fleetNodes();
  const backup = [kept, await pool.pool(), alsoKept, await pool.fleet()].map(asBackedUp);
  const { writes } = sandbox.cloud.calls.hetzner;

  await sandbox.operator.kill();
  for (const { kind, metadata } of [...backup, ...lost]) await dropWithoutCleanup(kind, metadata.name);
  await start();
  await sandbox.apply(backup);
  expect(await pool.settled(4)).toEqual(machines);
  expect(sandbox.cloud.calls.hetzner.writes).toBe(writes);
});

test('a Node that lost both machine and FleetNode is deleted, and one whose machine lists hide is not', async () => {
  const pool = scenario(sandbox, 'bereft');
  const [gone, hidden] = await pool.start({ replicas: 2, repair: { enabled: false } });
  await sandbox.operator.kill();
  for (const { name } of [gone, hidden]) await dropWithoutCleanup('FleetNode', name);
  await pool.edit({ replicas: 0 });
  sandbox.cloud.remove(gone.id);
  sandbox.cloud.setKubelet(hidden.id, 'dead');
  // Another installation's machine is in no list of ours, and a direct read finds it.
  hidden.tags = { ...hidden.tags, 'nodefleet-installation': 'another' };
  await start();
  await eventually(async () => expect(namesOf(await pool.nodes())).toEqual([hidden.name]));
  await pool.replanned();
  expect(namesOf(await pool.nodes())).toEqual([hidden.name]);
});

test("the sweep removes our leaked machine, never another installation's or an untagged one", async () => {
  const pool = scenario(sandbox, 'swept');
  const [machine] = await pool.start({ replicas: 1 });
  await pool.edit({ repair: { joinTimeout: '1s' } });
  const others = [
    copyOf(machine, 'swept-theirs', { 'nodefleet-installation': 'another' }),
    copyOf({ ...machine, tags: {} }, 'swept-by-hand'),
  ];
  const leaked = copyOf(machine, 'swept-leaked');
  await eventually(() => leaked.state === 'removed');
  await sandbox.delete('NodePool', pool.name);
  await eventually(async () => !(await pool.pool()));
  expect(sandbox.cloud.machines('swept-')).toEqual(others);
});

test('with more leaks than --sweep-cap, none is removed', async () => {
  const pool = scenario(sandbox, 'capped');
  const [machine] = await pool.start({ replicas: 1 });
  await restart('--sweep-cap', '1');
  const leaks = ['capped-a', 'capped-b'].map((name) => copyOf(machine, name));
  await pool.shows('MachinesAccounted', { status: 'False', reason: 'SweepHalted' }, 'Fleet');
  await pool.edit({ repair: { joinTimeout: '1s' } });
  await pool.shows('Ready', {});
  expect(pool.machines()).toHaveLength(3);
  sandbox.cloud.remove(leaks[0].id);
  await pool.settled(1);
});

test('under another --installation-id, the operator touches none of the machines', async () => {
  const pool = scenario(sandbox, 'killed');
  const before = namesOf(sandbox.cloud.machines());
  await restart('--installation-id', 'stranger');
  const [{ name }] = pool.machines();
  await pool.shows('Stalled', { status: 'True', reason: 'NotOurMachine' }, 'FleetNode', name);
  await pool.replanned();
  expect(namesOf(sandbox.cloud.machines())).toEqual(before);
  await sandbox.operator.kill();
});

test('of two operators only one acts; frozen past its Lease, it is replaced and exits', async () => {
  const pool = scenario(sandbox, 'elected');
  const elect = (name) => sandbox.startOperator({ args: ['--lease-duration', '12s', '--pod-name', name, ...QUICK] });
  const leader = async () => (await sandbox.get('Lease', 'nodefleet/nodefleet')).spec.holderIdentity;
  const launchesBy = async ({ port }) => {
    const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    return Number(/^nodefleet_launches_total\{.*pool="elected".*\} (\d+)/m.exec(metrics)?.[1] ?? 0);
  };
  const first = await elect('first');
  await eventually(async () => expect(await leader()).toMatch(/^first/));
  const second = await elect('second');
  await pool.start({ replicas: 2 });
  expect([await launchesBy(first), await launchesBy(second)]).toEqual([2, 0]);

  first.signal('SIGSTOP');
  await pool.edit({ replicas: 5 });
  await pool.settled(5);
  expect(await leader()).toMatch(/^second/);
  first.signal('SIGCONT');
  expect(await first.exited).not.toBe(0);
  expect(pool.launched()).toHaveLength(5);
  expect(await launchesBy(second)).toBe(3);
});
