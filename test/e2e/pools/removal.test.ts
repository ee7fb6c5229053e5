// Every way of removing a node drains it first.
import { describe, expect, test } from 'vitest';
import { fleetOf, podSpecOn, poolOf } from '../../support/manifests.js';
import { eventually, useSandbox } from '../../support/sandbox.js';
import { conditionOf, namesOf, scenario } from '../../support/scenario.js';

const sandbox = useSandbox({ operator: { args: ['--inventory-interval', '1s'] } });

const cordoned = async (pool) => namesOf((await pool.nodes()).filter(({ spec }) => spec.unschedulable));
const evictionsOf = (pod) =>
  sandbox
    .auditWrites()
    .filter(({ resource, name, code }) => resource === 'pods/eviction' && name === pod && code < 300);

describe.concurrent('draining', () => {
  test.for([
    ['scale-down', (pool) => pool.edit({ replicas: 0 })],
    ['node-deletion', (_pool, node) => sandbox.delete('FleetNode', node)],
    ['pool-deletion', (pool) => sandbox.delete('NodePool', pool.name)],
  ])('%s waits for a budget without cordoning, names it, and then evicts', async ([name, remove]) => {
    const pool = scenario(sandbox, name);
    const [machine] = await pool.start({ replicas: 1 });
    await pool.pin(machine.name);
    await pool.protect(1, 1);
    await pool.replanned();
    await remove(pool, machine.name);
    await pool.waitsFor(
      'DrainBlocked',
      new RegExp(`pod default/${pool.name} .*PodDisruptionBudget default/${pool.name}`),
    );
    expect(await cordoned(pool)).toEqual([]);

    await sandbox.delete('PodDisruptionBudget', name);
    await eventually(async () => !(await sandbox.get('FleetNode', machine.name)));
    expect(await sandbox.get('Node', machine.name)).toBeUndefined();
    expect(evictionsOf(name)[0].at).toBeLessThanOrEqual(machine.removedAt);
  });

  test("a policy that refuses the operator's writes is named, and work resumes without it", async () => {
    const [draining, growing] = [scenario(sandbox, 'vetoed-drain'), scenario(sandbox, 'vetoed-launch')];
    const header = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'veto' } };
    const creating = { apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE'] };
    await sandbox.apply(
      {
        ...header,
        kind: 'ValidatingAdmissionPolicy',
        spec: {
          matchConstraints: { resourceRules: [{ ...creating, resources: ['pods/eviction', 'fleetnodes'] }] },
          validations: [{ expression: "!request.name.matches('^vetoed-(drain$|launch-)')", message: 'not today' }],
        },
      },
      {
        ...header,
        kind: 'ValidatingAdmissionPolicyBinding',
        spec: { policyName: 'veto', validationActions: ['Deny'] },
      },
    );
    const [machine] = await draining.start({ replicas: 1 });
    await draining.pin(machine.name);
    // The API server takes up a policy a moment after it is stored.
    await eventually(() =>
      expect(sandbox.kubectl('drain', machine.name, '--force', '--dry-run=server')).rejects.toThrow('not today'),
    );

    await Promise.all([draining.edit({ replicas: 0 }), growing.apply({ replicas: 1 })]);
    await Promise.all([draining, growing].map((pool) => pool.waitsFor('RequestRefused', 'not today')));
    await sandbox.delete('ValidatingAdmissionPolicyBinding', 'veto');
    await Promise.all([draining.settled(0), growing.settled(1)]);
  });

  test('a deleted FleetNode is replaced before it is drained', async () => {
    const pool = scenario(sandbox, 'swap');
    const [old] = await pool.start({ replicas: 1 });
    await pool.pin(old.name);
    await sandbox.delete('FleetNode', old.name);
    const [replacement] = await pool.replaced([old], 1);
    expect(replacement.ranAt).toBeLessThanOrEqual(evictionsOf('swap')[0].at);
    await eventually(async () => {
      expect((await pool.events('Launching')).join()).toContain(`to replace ${old.name} (Deleted`);
      expect(await pool.events('Retiring')).toEqual([expect.stringContaining(`${old.name} (Deleted`)]);
    });
  });

  test('deleting every FleetNode at once stays within the budget', async () => {
    const pool = scenario(sandbox, 'delete-all');
    const old = await pool.start({ replicas: 3 });
    await Promise.all(old.map(({ name }) => sandbox.delete('FleetNode', name)));
    const fresh = await pool.replaced(old, 3);
    expect(pool.peakMachines()).toBe(4);
    const removals = old.map(({ removedAt }) => removedAt).sort((a, b) => a - b);
    for (const [index, { ranAt }] of fresh.entries()) expect(ranAt).toBeLessThanOrEqual(removals[index]);
  });

  test('a Ready Node that nobody claims holds launches, until it is being deleted', async () => {
    const pool = scenario(sandbox, 'lingering');
    const [machine] = await pool.start({ replicas: 1 });
    const metadata = { name: 'left', labels: { 'nodefleet.dev/pool': pool.name }, finalizers: ['example.com/hold'] };
    await sandbox.apply({ apiVersion: 'v1', kind: 'Node', metadata });
    await sandbox.patch('Node', 'left', { status: { conditions: [{ type: 'Ready', status: 'True' }] } }, 'status');
    // Once the operator shows a later change to another Node, it has seen this one.
    await sandbox.patch('Node', machine.name, { spec: { taints: [{ key: 'later', effect: 'PreferNoSchedule' }] } });
    await eventually(async () => JSON.stringify(await pool.fleetNodes()).includes('"later"'));
    await pool.edit({ replicas: 2 });
    await pool.waitsFor('UnclaimedNodes', 'left');
    expect(pool.launched()).toEqual([machine]);
    await sandbox.delete('Node', 'left');
    await pool.shows('Ready', { status: 'True' });
    expect(conditionOf(await sandbox.get('Node', 'left'), 'Ready').status).toBe('True');
  });

  test('a node that has joined is kept, though its launch was reported as failed', async () => {
    const pool = scenario(sandbox, 'belated');
    const [machine] = await pool.start({ replicas: 1 });
    const mark = 'nodefleet.dev/launch-failure';
    await sandbox.patch('FleetNode', machine.name, { metadata: { annotations: { [mark]: 'sold out' } } });
    await eventually(async () => !(await sandbox.get('FleetNode', machine.name)).metadata.annotations[mark]);
    await pool.replanned();
    expect([await pool.settled(1), pool.launched(), await pool.events('Retiring')]).toEqual([[machine], [machine], []]);
  });

  test('scale-down takes the empty node', async () => {
    const pool = scenario(sandbox, 'emptiest');
    const [, busy] = await pool.start({ replicas: 2 });
    await pool.pin(busy.name);
    await pool.replanned();
    await pool.edit({ replicas: 1 });
    expect(await pool.settled(1)).toEqual([busy]);
  });

  test('a machine stays, out of load balancers, until its volumes are detached', async () => {
    const pool = scenario(sandbox, 'volumes');
    const [{ name }] = await pool.start({ replicas: 1 });
    await sandbox.apply({
      apiVersion: 'storage.k8s.io/v1',
      kind: 'VolumeAttachment',
      metadata: { name: 'data' },
      spec: { attacher: 'csi.example.com', nodeName: name, source: { persistentVolumeName: 'data' } },
    });
    await pool.replanned();
    await pool.edit({ replicas: 0 });
    await pool.waitsFor('VolumesAttached', `data to detach from ${name}`);
    const [{ metadata, spec }] = await pool.nodes();
    expect(spec.unschedulable).toBe(true);
    expect(metadata.labels).toHaveProperty(['node.kubernetes.io/exclude-from-external-load-balancers']);
    await sandbox.delete('VolumeAttachment', 'data');
    await pool.settled(0);
  });

  test('a node that is wanted again in mid-drain is uncordoned and kept', async () => {
    const pool = scenario(sandbox, 'reprieve');
    const [machine] = await pool.start({ replicas: 1 });
    await pool.pin(machine.name, { finalizers: ['example.com/slow-to-stop'] });
    await pool.edit({ replicas: 0 });
    await pool.waitsFor('Draining', 'default/reprieve');
    await pool.edit({ replicas: 1 });
    await pool.settled(1);
    await eventually(async () => expect(await cordoned(pool)).toEqual([]));
    expect(pool.launched()).toEqual([machine]);
  });

  test('a machine that is off goes without a drain, whatever the budget', async () => {
    const pool = scenario(sandbox, 'off');
    const [machine] = await pool.start({ replicas: 1 });
    await pool.pin(machine.name);
    await pool.protect(1, 1);
    sandbox.cloud.stop(machine.id);
    await pool.shows('NodesStopped', { status: 'True' });
    await sandbox.delete('NodePool', pool.name);
    await pool.gone();
  });

  test('drainTimeout overrides a budget once it has passed, with a warning', async () => {
    const pool = scenario(sandbox, 'timeout');
    const [machine] = await pool.start({ replicas: 1, disruption: { drainTimeout: '3s' } });
    await pool.pin(machine.name);
    await pool.protect(1, 1);
    const askedAt = Date.now();
    await pool.edit({ replicas: 0 });
    await pool.settled(0);
    // The start of a drain is stored to the second.
    expect(machine.removedAt - askedAt).toBeGreaterThanOrEqual(2000);
    const fieldSelector = `involvedObject.name=${machine.name},reason=DrainTimedOut`;
    await eventually(async () => expect(await sandbox.list('Event', { fieldSelector })).not.toEqual([]));
  });

  test.for([
    ['ours', 'nodefleet.dev/do-not-disrupt', 'true'],
    ['karpenters', 'karpenter.sh/do-not-disrupt', 'true'],
    ['autoscalers', 'cluster-autoscaler.kubernetes.io/safe-to-evict', 'false'],
  ])('a pod holds its node by %s annotation, %s', async ([name, key, value]) => {
    const pool = scenario(sandbox, name);
    const [machine] = await pool.start({ replicas: 1 });
    await pool.pin(machine.name, { annotations: { [key]: value } });
    await pool.edit({ replicas: 0 });
    await pool.waitsFor('DoNotDisrupt', key);
    await sandbox.patch('Pod', name, { metadata: { annotations: { [key]: null } } });
    await pool.settled(0);
  });
});

describe.concurrent('deleting', () => {
  test('Protect holds the deletion until the policy is changed', async () => {
    const pool = scenario(sandbox, 'protected');
    const machines = await pool.start({ replicas: 2, deletionPolicy: 'Protect' });
    await sandbox.delete('NodePool', pool.name);
    await pool.waitsFor('DeletionProtected');
    expect(pool.machines()).toEqual(machines);
    await pool.edit({ deletionPolicy: 'Delete' });
    await pool.gone();
  });

  test('Orphan leaves machines and Nodes, the Fleet reports them, and a new pool adopts them', async () => {
    const pool = scenario(sandbox, 'orphaned');
    const machines = await pool.start({ replicas: 2, deletionPolicy: 'Orphan' });
    await sandbox.delete('NodePool', pool.name);
    await eventually(async () => !(await pool.pool()));
    expect(await pool.fleetNodes()).toEqual([]);
    expect(await cordoned(pool)).toEqual([]);
    await pool.shows('MachinesAccounted', { status: 'False', reason: 'PoolNotFound' }, 'Fleet');
    await pool.start({ replicas: 2 });
    expect(pool.launched()).toEqual(machines);
  });

  test('Secret, Fleet and pool may go in that order', async () => {
    const pool = scenario(sandbox, 'upside-down');
    const { data } = await sandbox.get('Secret', 'nodefleet/hetzner');
    await sandbox.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'doomed', namespace: 'nodefleet' },
      data,
    });
    await pool.start({ replicas: 2 }, { hetzner: { credentialsSecretRef: { name: 'doomed' } } });
    await sandbox.delete('Secret', 'nodefleet/doomed');
    await pool.waitsFor('SecretNotFound');
    await sandbox.delete('Fleet', pool.name);
    await pool.shows('Ready', { reason: 'WaitingForPools' }, 'Fleet');
    expect(pool.machines()).toHaveLength(2);
    await sandbox.delete('NodePool', pool.name);
    await pool.gone();
    await eventually(async () => !(await pool.fleet()));
  });

  test('a pool that is renamed drains only once its successor has nodes', async (context) => {
    const [before, after] = ['before', 'after'].map((name) => scenario(sandbox, name));
    await sandbox.apply(fleetOf('rename'), poolOf('before', { fleet: 'rename', replicas: 1 }));
    const [old] = await before.settled(1);
    await before.pin(old.name, {}, podSpecOn('before'));
    sandbox.fault({ kind: 'slow-boot', namePrefix: after.namePrefix, delayMs: 8000 }, context);
    await Promise.all([
      sandbox.delete('NodePool', 'before'),
      sandbox.apply(poolOf('after', { fleet: 'rename', replicas: 1 })),
    ]);
    await before.gone();
    const [{ ranAt }] = await after.settled(1);
    expect(evictionsOf('before')[0].at).toBeGreaterThan(ranAt);
  });
});
