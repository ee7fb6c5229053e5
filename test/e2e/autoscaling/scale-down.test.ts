import { describe, expect, test } from 'vitest';
import { autoscaled, typesOf } from '../../support/autoscaling.js';
import { budgetOf, podOf } from '../../support/manifests.js';
import { eventually, useSandbox } from '../../support/sandbox.js';
import { namesOf, scenario } from '../../support/scenario.js';
import { avoiding } from '../../support/workloads.js';

const sandbox = useSandbox();
const scene = (name: string) => autoscaled(sandbox, scenario(sandbox, name));
const AGGRESSIVE = { scalingProfile: 'aggressive' };
const autoscaling = { max: 10, scaleDown: { after: '1s' } };
const only = (...types: string[]) => ({ constraints: { 'node.kubernetes.io/instance-type': types } });
const evictions = (name: string) =>
  sandbox.auditWrites().filter((write) => write.resource === 'pods/eviction' && write.name?.startsWith(name));

/** A fixed pool with one small pod on each node, which is then handed to the autoscaler. */
async function thinlyUsed(name: string, nodes: number, fleet: object, metadata: object = {}) {
  const web = scene(name);
  const machines = await web.start({ replicas: nodes, template: only('cx23') }, fleet);
  await web.run(nodes, '200m');
  const pods = await web.running(nodes);
  expect(new Set(pods.map(({ spec }) => spec.nodeName)).size).toBe(nodes);
  await Promise.all(pods.slice(0, 2).map((pod) => sandbox.patch('Pod', pod.metadata.name, { metadata })));
  return { web, machines, pods };
}

describe.concurrent('conservative', () => {
  test('removes empty nodes down to min, and evicts nothing', async () => {
    const { web, pods } = await thinlyUsed('careful', 2, {});
    await web.start({ replicas: 4, template: only('cx23') });
    await web.apply({ autoscaling, template: only('cx23') });
    await web.settled(2);
    await web.planned();
    expect(namesOf(await web.running(2))).toEqual(namesOf(pods));

    await web.edit({ autoscaling: { min: 1 } });
    await web.scale(0);
    await web.settled(1);
    expect(evictions('careful')).toEqual([]);
    expect(web.launched()).toHaveLength(4);
  });

  test('takes a node back when a pod lands on it after the decision', async () => {
    const web = scene('late');
    const [machine] = await web.start({ replicas: 1 });
    // The volume holds the drain open until the pod has landed.
    await sandbox.apply({
      apiVersion: 'storage.k8s.io/v1',
      kind: 'VolumeAttachment',
      metadata: { name: 'late', finalizers: ['example.com/held'] },
      spec: { attacher: 'csi.example', nodeName: machine.name, source: { persistentVolumeName: 'late' } },
    });
    await web.apply({ autoscaling });
    await eventually(async () => (await web.nodes())[0].spec.unschedulable === true);
    await web.pin(machine.name);
    await sandbox.patch('VolumeAttachment', 'late', { metadata: { finalizers: null } });
    await sandbox.delete('VolumeAttachment', 'late');

    await eventually(async () => (await web.nodes())[0].spec.unschedulable !== true);
    expect(namesOf(await web.settled(1))).toEqual([machine.name]);
    expect(evictions('late')).toEqual([]);
  });
});

describe.concurrent('aggressive', () => {
  test('lowers the bill when a workload is halved, within its PodDisruptionBudget', async () => {
    const web = scene('halved');
    await web.apply({ autoscaling, template: only('cx23') }, AGGRESSIVE);
    await web.run(8, '800m');
    const pods = await web.running(8);
    const before = await web.settled(4);
    // Left to itself, the ReplicaSet may happen to empty two nodes, and leave nothing to evict.
    const annotations = { 'controller.kubernetes.io/pod-deletion-cost': '-1' };
    for (const { metadata } of new Map(pods.map((pod) => [pod.spec.nodeName, pod])).values())
      await sandbox.patch('Pod', metadata.name, { metadata: { annotations } });
    await web.protect(3, 8);
    const fewestAvailable = web.watchAvailability();

    await web.scale(4);
    await web.settled(2);
    await web.running(4);
    expect(await fewestAvailable()).toBeGreaterThanOrEqual(3);
    expect(evictions('halved').length).toBeGreaterThan(0);
    expect(namesOf(web.launched())).toEqual(namesOf(before));
  });

  test('swaps a large node for a cheaper one, which is there before the pod moves', async () => {
    const web = scene('swapped');
    const old = await web.start({ replicas: 1, template: only('cx43') }, AGGRESSIVE);
    await web.run(1, '1');
    await web.running(1);
    await web.apply({ autoscaling }, AGGRESSIVE);
    await web.replaced(old, 1);
    await web.running(1);
    expect(typesOf(web.launched())).toEqual(['cx23', 'cx43']);
    expect(evictions('swapped')[0].at).toBeGreaterThan(web.launched()[1].launchedAt);
  });

  test('leaves the nodes of bare pods and of do-not-disrupt pods', async () => {
    const annotations = { 'nodefleet.dev/do-not-disrupt': 'true' };
    const { web, pods } = await thinlyUsed('held', 4, AGGRESSIVE, { annotations });
    await sandbox.apply(podOf('held-bare', web.podSpec('100m', { nodeName: pods[2].spec.nodeName })));
    await web.apply({ autoscaling, template: only('cx23') }, AGGRESSIVE);
    await web.settled(3);
    await web.planned();
    expect(namesOf(web.machines())).toEqual(
      pods
        .slice(0, 3)
        .map(({ spec }) => String(spec.nodeName))
        .sort(),
    );
  });

  test('cordons no node whose pods a PodDisruptionBudget would not let go', async () => {
    const { web } = await thinlyUsed('budget', 2, AGGRESSIVE);
    await web.protect(2, 2);
    await web.start({ replicas: 3, template: only('cx23') }, AGGRESSIVE);
    await web.apply({ autoscaling, template: only('cx23') }, AGGRESSIVE);
    await web.settled(2);
    await web.planned();
    expect((await web.nodes()).filter(({ spec }) => spec.unschedulable)).toEqual([]);
    expect(evictions('budget')).toEqual([]);
    await sandbox.apply(budgetOf('budget', 1));
    await web.settled(1);
  });

  test('stops giving back a node that a wobbling replica keeps needing', async () => {
    const web = scene('wobble');
    await web.apply({ autoscaling: { max: 5, scaleDown: { after: '5s' } } }, AGGRESSIVE);
    await web.run(2, '1', avoiding('wobble'));
    await web.running(2);
    await web.scale(1);
    await web.settled(1);
    for (const replicas of [2, 1, 2, 1, 2]) {
      await web.scale(replicas);
      await web.running(replicas);
      await web.planned();
    }
    expect(web.launched()).toHaveLength(3);
  });
});
