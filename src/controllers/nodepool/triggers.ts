import { LABELS } from '../../crds/names.js';
import type { NodePool } from '../../crds/nodepool.js';
import { findCondition } from '../../crds/status.js';
import type { WorkQueue } from '../../kube/work-queue.js';
import { markOf } from '../../model/marks.js';
import type { Context } from '../../state/controller.js';

const LOAD_CHANGE_DELAY_MS = 200;

/** Only a pool with something left to do cares about pods, budgets and other pools. */
function isUnsettled(pool: NodePool | undefined): pool is NodePool {
  if (!pool) return false;
  // An autoscaled pool stays Ready while it grows and shrinks, and says so in the reason.
  const ready = findCondition(pool, 'Ready');
  return ready?.status !== 'True' || ready.reason !== 'Ready' || findCondition(pool, 'UpToDate')?.status !== 'True';
}

export function watchForPools({ cluster, clouds, controlPlane, recommendations }: Context, queue: WorkQueue): void {
  // A plan takes time in proportion to the pool, so a larger pool gathers more changes into each.
  const soon = (pool: string | undefined, leastMs = 10) => {
    if (pool !== undefined) queue.addAfter(pool, leastMs + (cluster.pools.get(pool)?.status?.replicas ?? 0) / 2);
  };
  const all = () => cluster.pools.list().forEach(({ metadata }) => queue.add(metadata.name));
  const unsettled = (pools: readonly (NodePool | undefined)[]) => {
    for (const { metadata } of pools.filter(isUnsettled)) soon(metadata.name, LOAD_CHANGE_DELAY_MS);
  };

  cluster.pools.onChange((current, previous) => {
    const pool = current ?? previous;
    if (pool && current?.metadata.generation !== previous?.metadata.generation) queue.add(pool.metadata.name);
    else soon(pool?.metadata.name);
    // Its place may be the one that another pool waits for.
    if (!current) unsettled(cluster.pools.list());
    const dependants = cluster.pools
      .list()
      .filter(({ spec, metadata }) => spec.disruption?.dependsOn ?? metadata.deletionTimestamp);
    for (const { metadata } of dependants) soon(metadata.name);
  });
  cluster.fleets.onChange((current, previous) => {
    if (current?.metadata.generation !== previous?.metadata.generation) all();
  });
  cluster.fleetNodes.onChange((current, previous) => {
    soon((current ?? previous)?.spec.pool);
    // What it frees of the Fleet's limits, another pool may be waiting for.
    if (!current && previous) unsettled(cluster.pools.byIndex('fleet', previous.spec.fleet));
    // Its group may take over a duty for which the cloud has kept another pool's last node.
    if (current && previous && markOf(current, 'group') && markOf(current, 'joinedAt') !== markOf(previous, 'joinedAt'))
      unsettled(cluster.pools.list());
  });
  cluster.nodes.onChange((current, previous) => {
    soon((current ?? previous)?.metadata.labels?.[LABELS.pool]);
    unsettled(cluster.pools.list());
  });
  cluster.pods.onChange((current, previous) => {
    const fleetNode = cluster.fleetNodeOn((current ?? previous)?.spec.nodeName);
    if (fleetNode) unsettled([cluster.pools.get(fleetNode.spec.pool)]);
  });
  cluster.budgets.onChange(() => unsettled(cluster.pools.list()));
  cluster.volumes.onChange(() => unsettled(cluster.pools.list()));
  recommendations.onChange((pool) => queue.add(pool));
  cluster.secrets.onChange(all);
  controlPlane.onChange(all);
  clouds.onChange(all);
  clouds.onMachine((name) => {
    if (!cluster.fleetNodeOf(name)) cluster.pools.list().forEach(({ metadata }) => soon(metadata.name));
  });

  all();
  for (const { spec } of cluster.fleetNodes.byIndex('leaving', 'true')) queue.add(spec.pool);
}
