import { describe, expect, it } from 'vitest';
import { groupScenario } from '../../support/group-scenario.js';
import { eventually, useSandbox } from '../../support/sandbox.js';
import { conditionOf, namesOf } from '../../support/scenario.js';

const CLOUDS = ['scaleway', 'yandex', 'azure'];
const OPERATOR = { args: ['--no-leader-election', '--inventory-interval', '2s', '--launch-grace', '5s'] };
const sandbox = useSandbox({ operator: OPERATOR });

const on = (provider: string, name: string) => groupScenario(sandbox, provider, `${name}${provider[0]}`);
const onEvery = (name: string) => CLOUDS.map((provider) => on(provider, name));
const ids = (items: { id: string }[]) => items.map(({ id }) => id).sort();

it("keeps a shared control plane's last node uncordoned, until another group has one", async () => {
  const run = on('scaleway', 'last');
  const foreign = run.cluster().group('default');
  foreign.size = 0;
  await run.start({ replicas: 2 });
  await run.edit({ replicas: 0 });
  await run.waitsFor('LastGroup', "the cluster's last node");
  await eventually(async () => expect((await run.nodes()).map(({ spec }) => spec.unschedulable)).toEqual([undefined]));
  foreign.size = 1;
  await run.settled(0);
});

it('calls off a growth that still waits when a limit is lowered', async (context) => {
  const run = on('scaleway', 'low');
  await run.start({ replicas: 1 });
  const clear = sandbox.fault({ kind: 'throttle', namePrefix: run.namePrefix }, context);
  await run.edit({ replicas: 5 });
  await eventually(async () => (await run.fleetNodes()).length === 5);
  await run.edit({ limits: { nodes: 2 } });
  await run.shows('Ready', {});
  clear();

  await run.waitsFor('LimitReached', 'limits.nodes 2');
  expect(run.sizes()).toEqual(['create 1', 'resize 2']);
});

describe.concurrent.for(CLOUDS)('when %s misbehaves', (provider) => {
  it('repeats no write whose answer was lost', async (context) => {
    const run = on(provider, 'lost');
    sandbox.fault({ kind: 'lose-response', namePrefix: run.namePrefix }, context);
    await run.start({ replicas: 1 });
    await run.edit({ replicas: 2 });
    await run.settled(2);
    await run.edit({ replicas: 1 });
    await run.settled(1);
    expect(run.writes().map(({ size }) => size)).toEqual([1, 2, 1]);
  });

  it('waits for a new member that reads stop showing, and buys no other', async (context) => {
    const run = on(provider, 'lag');
    const clear = sandbox.fault({ kind: 'slow-boot', namePrefix: run.namePrefix, delayMs: 3000 }, context);
    await run.apply({ replicas: 1 });
    await eventually(() => run.launched().length > 0);
    await eventually(async () => (await run.fleetNodes())[0].metadata.annotations?.['nodefleet.dev/group'] ?? false);
    sandbox.fault({ kind: 'read-lag', namePrefix: run.namePrefix, delayMs: 2500 }, context);
    clear();
    await run.settled(1);
    expect(run.sizes()).toEqual(['create 1']);
  });

  it('grows past a group that is stuck', async (context) => {
    const run = on(provider, 'stuck');
    await run.start({ replicas: 1 });
    const [{ name }] = run.groups();
    const release = sandbox.fault({ kind: 'stuck-group', namePrefix: name }, context);
    await run.edit({ replicas: 2 });
    await eventually(() => run.groups()[0].size === 2);
    await run.edit({ replicas: 3 });
    await eventually(async () => expect((await run.pool()).status.ready).toBe(2));
    // Kapsule takes writes while it scales.
    if (provider !== 'scaleway')
      await eventually(async () => expect((await run.fleet()).status.clusters[0].operation.group).toBe(name));
    release();
    await run.settled(3);
    expect(run.launched()).toHaveLength(3);
  });

  it('ends with the right count when a machine vanishes, and when someone grows the group', async () => {
    const run = on(provider, 'gone');
    // AKS leaves the replacement to us.
    const [lost, kept] = await run.start({ replicas: 2, repair: provider === 'azure' ? { after: '1s' } : {} });
    sandbox.cloud.remove(lost.id);
    expect(ids(await run.replaced([lost], 2))).toContain(kept.id);
    expect(run.launched()).toHaveLength(3);

    const [group] = run.groups();
    run.cluster().resize(group, group.size + 1, {});
    await run.settled(2);
    await eventually(async () => expect(await run.events('Adopted')).not.toEqual([]));
    expect(run.undrained()).toEqual([]);
  });
});

describe.concurrent('what a group may not do', () => {
  it('keeps the old group while a budget holds a pod on it', async () => {
    const run = on('scaleway', 'held');
    const old = await run.start({ replicas: 1 });
    await run.deploy(1, 1);
    await run.edit({ template: { revision: 'next' } });
    await run.shows('Ready', { message: expect.stringContaining(`default/${run.name}`) });
    expect(run.sizes().filter((write) => !write.startsWith('create'))).toEqual([]);
    await sandbox.delete('PodDisruptionBudget', run.name);
    await run.replaced(old, 1);
    expect(run.undrained()).toEqual([]);
  });

  it.for([
    ['ahead', { version: '1.99' }, 'VersionSkew', 'ahead of the control plane'],
    ['behind', { version: '1.33' }, 'VersionSkew', 'scaleway: version 1.33 is behind the control plane'],
    ['script', { preJoin: ['true'] }, 'InvalidSettings', 'cannot run preJoin'],
  ] as const)('refuses a template before any call: %s', async ([name, template, reason, message]) => {
    const run = on('scaleway', name);
    await run.apply({ template });
    await run.waitsFor(reason, message);
    expect([run.writes(), await run.fleetNodes()]).toEqual([[], []]);
  });

  it('takes a refused order in halves', async (context) => {
    const run = on('scaleway', 'half');
    sandbox.fault({ kind: 'quota', namePrefix: run.namePrefix, count: 1 }, context);
    await run.start({ replicas: 4 });
    expect(run.groups()).toHaveLength(1);
    expect(run.writes()[0].size).toBeLessThanOrEqual(2);
  });

  it('removes a member that never joins, and its group', async (context) => {
    const run = on('scaleway', 'never');
    sandbox.fault({ kind: 'never-joins', namePrefix: run.namePrefix }, context);
    await run.apply({ replicas: 1, repair: { joinTimeout: '3s' } });
    await eventually(() => run.launched()[0]?.state === 'removed');
    await sandbox.delete('NodePool', run.name);
    await run.gone();
    expect(run.groups()).toEqual([]);
  });

  it('leaves the group and its machines when the pool is orphaned', async () => {
    const run = on('scaleway', 'orphan');
    await run.start({ replicas: 1, deletionPolicy: 'Orphan' });
    await sandbox.delete('NodePool', run.name);
    await eventually(async () => expect([await run.pool(), await run.fleetNodes()]).toEqual([undefined, []]));
    expect([run.sizes(), run.machines().length]).toEqual([['create 1'], 1]);
  });
});

describe('when a whole cluster is affected', () => {
  it('waits for one that is busy or stopped, starts no drain, and resumes', async () => {
    const runs = onEvery('wait');
    const shown = (state: string, operation?: object) =>
      eventually(async () => {
        for (const run of runs) {
          const [cluster] = (await run.fleet()).status.clusters;
          expect([cluster.state, cluster.operation]).toEqual([state, operation]);
        }
      });
    const blocking = { name: expect.any(String), since: expect.stringMatching(/^20/) };
    const [old] = await Promise.all(runs.map((run) => run.start({ replicas: 1 })));

    const ends = [sandbox.fault({ kind: 'busy-cluster' })];
    await shown('Busy', blocking);
    await runs[0].edit({ replicas: 0 });
    for (const run of runs.slice(1)) await run.edit({ replicas: 2 });
    for (const run of runs) await run.waitsFor('ClusterBusy');
    ends.push(sandbox.fault({ kind: 'stopped-cluster' }));
    await shown('Stopped', blocking);
    for (const run of runs) {
      await run.waitsFor('ClusterStopped');
      expect(conditionOf(await run.pool(), 'Stalled')?.status).not.toBe('True');
    }
    expect((await runs[0].nodes()).map(({ spec }) => spec.unschedulable)).toEqual([undefined]);

    for (const end of ends) end();
    await shown('Running');
    await Promise.all([runs[0].replaced(old, 0), ...runs.slice(1).map((run) => run.settled(2))]);
  });
});

describe('when the operator is stopped', () => {
  it('adopts the members under their old names after a restore without FleetNodes', async () => {
    const runs = onEvery('back');
    await Promise.all(runs.map((run) => run.start({ replicas: 2 })));
    const before = await Promise.all(runs.map(async (run) => namesOf(await run.fleetNodes())));
    await sandbox.operator.kill();
    for (const name of before.flat()) {
      await sandbox.patch('FleetNode', name, { metadata: { finalizers: null } });
      await sandbox.delete('FleetNode', name);
    }
    for (const run of runs) await run.edit({ replicas: 3 });
    await sandbox.startOperator(OPERATOR);

    for (const [index, run] of runs.entries()) {
      await run.settled(3);
      expect(namesOf(await run.fleetNodes())).toEqual(expect.arrayContaining(before[index]));
      expect([run.groups().length, run.launched().length]).toEqual([1, 3]);
    }
  });

  it('leaks no group and loses no node, though it is killed at every write of a rotation', async (context) => {
    const runs = onEvery('kill');
    const olds = await Promise.all(runs.map((run) => run.start({ replicas: 2 })));
    await Promise.all(runs.map((run) => run.deploy(2, 1)));
    for (const run of runs) run.expireAbandonedEvictions(context);
    const fewest = runs.map((run) => run.watchAvailability());

    // The signal is sent before the cloud answers, so the operator never learns the outcome.
    const killed = new Set();
    function crash() {
      const { operator } = sandbox;
      if (killed.has(operator)) return;
      killed.add(operator);
      void operator.kill().then(() => sandbox.spawnOperator(OPERATOR));
    }
    sandbox.cloud.on('groupWrite', crash);
    context.onTestFinished(() => void sandbox.cloud.off('groupWrite', crash));
    for (const run of runs) await run.edit({ template: { revision: 'next' } });

    for (const [index, run] of runs.entries()) {
      await run.replaced(olds[index], 2);
      expect([run.groups().length, run.launched().length, run.peakMachines(), run.undrained()]).toEqual([1, 4, 3, []]);
      expect(await fewest[index]()).toBeGreaterThanOrEqual(1);
    }
    expect(killed.size).toBeGreaterThanOrEqual(5);
  });

  it('takes a group from 100 to 104 under throttled reads and a restart, and never writes it smaller', async () => {
    const run = on('scaleway', 'big');
    await run.start({ replicas: 100 }, { limits: {} });
    const earlier = run.writes().length;
    const release = sandbox.fault({ kind: 'throttle-reads', provider: 'scaleway' });
    await run.edit({ replicas: 104 });
    await run.waitsFor('Launching', /waiting to launch .*(too many requests|rate limit)/);

    await sandbox.operator.kill();
    const { reads } = sandbox.cloud.calls.scaleway;
    await sandbox.startOperator(OPERATOR);
    await eventually(() => sandbox.cloud.calls.scaleway.reads > reads + 2);
    expect(run.writes()).toHaveLength(earlier);

    sandbox.fault({ kind: 'partial-list', namePrefix: run.namePrefix, count: 2 });
    release();
    await run.settled(104);
    expect(run.sizes().slice(earlier)).toEqual(['resize 104']);
    expect(run.launched()).toHaveLength(104);
  });
});

// An offering that is set aside is so for every pool, which would move the other tests' nodes to new groups.
describe.concurrent.for(CLOUDS)('when %s runs out', (provider) => {
  it('buys another offering after a stock-out that shows only later, and leaves no group behind', async (context) => {
    const run = on(provider, 'sold');
    const [{ type, zone }] = await run.start({ replicas: 1 });
    sandbox.fault({ kind: 'sold-out', namePrefix: run.namePrefix, type, zone }, context);
    await run.edit({ replicas: 3 });
    const machines = await run.settled(3);
    expect(machines.filter((machine) => machine.type === type && machine.zone === zone)).toHaveLength(1);
    expect(run.launched()).toHaveLength(3);
  });

  it('deletes a group whose lost machine the cloud cannot replace', async (context) => {
    const run = on(provider, 'hole');
    const [lost] = await run.start({ replicas: 2, repair: { enabled: false } });
    sandbox.fault({ kind: 'sold-out', namePrefix: run.namePrefix }, context);
    sandbox.cloud.remove(lost.id);
    await sandbox.delete('NodePool', run.name);
    await run.gone();
    expect(run.groups()).toEqual([]);
  });
});
