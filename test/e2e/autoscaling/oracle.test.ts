// The real kube-scheduler judges the model. NODEFLEET_SEEDS=4,5,6 tries other workloads.
import { expect, test } from 'vitest';
import { autoscaled, typesOf } from '../../support/autoscaling.js';
import type { Json } from '../../support/raw-api.js';
import { eventually, useSandbox } from '../../support/sandbox.js';
import { conditionOf, namesOf, scenario } from '../../support/scenario.js';
import { CSI, randomWorkload } from './random-workload.js';

const sandbox = useSandbox();
const SEEDS = (process.env.NODEFLEET_SEEDS ?? '1,2').split(',').map(Number);

/** Does what the CSI driver does on a new Node: states its location and attach limit, and lifts its taint. */
async function startDriver({ metadata: { name, labels, resourceVersion }, spec }: Json) {
  if (!spec.taints?.some(({ key }) => key === CSI.taint.key) || !labels['topology.kubernetes.io/region']) return;
  const drivers = [{ name: CSI.driver, nodeID: name, allocatable: { count: CSI.attachLimit } }];
  await sandbox.apply({ apiVersion: 'storage.k8s.io/v1', kind: 'CSINode', metadata: { name }, spec: { drivers } });
  await sandbox.patch('Node', name, {
    metadata: { resourceVersion, labels: { [CSI.location]: labels['topology.kubernetes.io/region'] } },
    spec: { taints: spec.taints.filter(({ key }) => key !== CSI.taint.key) },
  });
}

const isDaemon = ({ metadata }: Json) => metadata.ownerReferences?.[0].kind === 'DaemonSet';

test.concurrent.for(SEEDS)('every pod is bound and no node stays empty, with seed %i', async (seed) => {
  const name = `seed-${seed}`;
  const { setting, deployments, replicas } = randomWorkload(name, seed);
  const nodes = () => sandbox.list('Node', { labelSelector: `nodefleet.dev/fleet=${name}` });
  const isOwn = ({ metadata }: Json) => metadata.name.startsWith(`${name}-`);
  const pods = async () => (await sandbox.list('Pod')).filter(isOwn);
  const machines = () => sandbox.cloud.machines().filter(({ tags }) => tags['nodefleet-fleet'] === name);

  // The Fleet comes last, so that the first plan is for the whole workload.
  const [fleet, ...rest] = setting;
  await sandbox.apply(rest, deployments);
  await eventually(async () => expect(await pods()).toHaveLength(replicas));
  const claims = async () => (await sandbox.list('PersistentVolumeClaim')).filter(isOwn);
  await eventually(async () => (await claims()).every(({ status }) => status.phase === 'Bound'));
  await sandbox.apply(fleet);
  await eventually(async () => expect((await nodes()).length).toBeGreaterThan(0));

  await eventually(
    async () => {
      await Promise.allSettled((await nodes()).map(startDriver));
      const [all, joined] = [await pods(), await nodes()];
      const pending = all.filter(({ spec }) => !spec.nodeName);
      expect(pending.map((pod) => `${pod.metadata.name}: ${conditionOf(pod, 'PodScheduled')?.message}`)).toEqual([]);
      expect(joined).toHaveLength(machines().length);
      const used = new Set(all.filter((pod) => !isDaemon(pod)).map(({ spec }) => spec.nodeName));
      expect(namesOf(joined).filter((node) => !used.has(node))).toEqual([]);
    },
    { timeoutMs: 100_000 },
  );
});

test('launches that do not help their pod back off and stop', async () => {
  const web = autoscaled(sandbox, scenario(sandbox, 'futile'));
  // No driver runs on these nodes, so they never get the label that it would set.
  await web.apply({ autoscaling: { max: 20 }, repair: { joinTimeout: '15s' } });
  await web.run(1, '1', { nodeSelector: { [CSI.location]: 'fsn1' } });
  await web.told('LaunchesStopped', /3 rounds of launches did not help this pod .*lacks a label that the pod selects/);
  await web.planned();
  expect(typesOf(web.launched())).toEqual(['cx23', 'cx23', 'cx23']);
});
