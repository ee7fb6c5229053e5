import { PROVIDER_NAMES } from '../../crds/clouds/index.js';
import type { FleetNode } from '../../crds/fleetnode.js';
import { markOf } from '../../model/marks.js';
import { isClosed } from '../../planning/autoscaling/batch.js';
import { isLeaving, ownerOf } from '../../state/cluster.js';
import { type Context, controllerQueue, type Queues } from '../../state/controller.js';
import { FleetNodeReconciler } from './reconciler.js';

/** One pool takes a part only, so that the API server and the queue have room for another's nodes at once. */
const SHARES = { concurrency: 48, groupConcurrency: 8 };

/** A queue for each cloud, so that one that is slow to answer holds up no other. */
export function fleetNodeController(context: Context): Queues {
  const { cluster, clouds } = context;
  const reconciler = new FleetNodeReconciler(context);
  const groupOf = (name: string) => cluster.fleetNodes.get(name)?.spec.pool ?? '';
  // A machine that is paid for is put to work before the next is bought.
  const goesLast = (name: string) => reconciler.isNew(name);
  const options = { ...SHARES, groupOf, goesLast, evenIfStale: true };
  const queues: Queues = Object.fromEntries(
    PROVIDER_NAMES.map((provider) => `fleetnode-${provider}`).map((name) => [
      name,
      controllerQueue(context, { name, ...options }, (key) => reconciler.reconcile(key)),
    ]),
  );
  const add = (fleetNode: FleetNode | undefined) =>
    fleetNode && queues[`fleetnode-${fleetNode.spec.provider}`]?.add(fleetNode.metadata.name);
  const addIfLeaving = (fleetNode: FleetNode | undefined) => fleetNode && isLeaving(fleetNode) && add(fleetNode);

  cluster.fleetNodes.onChange((current, previous) => add(current ?? previous));
  cluster.nodes.onChange((current, previous) => {
    const node = current ?? previous;
    const fleetNode = node && cluster.fleetNodes.get(reconciler.awaitedBy(node) ?? ownerOf(node));
    add(fleetNode);
    const opened = current && previous && isClosed(previous) && !isClosed(current);
    const batch = opened && fleetNode && markOf(fleetNode, 'batch');
    if (batch) cluster.fleetNodes.byIndex('batch', batch).forEach(add);
  });
  for (const [index, owners] of [
    ['pool', cluster.pools],
    ['fleet', cluster.fleets],
  ] as const) {
    owners.onChange((current, previous) => {
      const name = (current ?? previous)?.metadata.name ?? '';
      if (current?.metadata.generation !== previous?.metadata.generation)
        cluster.fleetNodes.byIndex(index, name).forEach(add);
    });
  }
  cluster.pods.onChange((current, previous) => addIfLeaving(cluster.fleetNodeOn((current ?? previous)?.spec.nodeName)));
  cluster.attachments.onChange((current, previous) =>
    addIfLeaving(cluster.fleetNodeOn((current ?? previous)?.spec.nodeName)),
  );
  cluster.budgets.onChange(() => cluster.fleetNodes.byIndex('leaving', 'true').forEach(add));
  cluster.secrets.onChange(() => cluster.fleetNodes.list().forEach(add));
  clouds.onChange((provider) =>
    cluster.fleetNodes
      .list()
      .filter(({ spec }) => spec.provider === provider)
      .forEach(add),
  );
  clouds.onMachine((name) => add(cluster.fleetNodeOf(name)));

  cluster.fleetNodes.list().forEach(add);
  return queues;
}
