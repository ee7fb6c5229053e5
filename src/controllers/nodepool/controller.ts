import { FINALIZER } from '../../crds/names.js';
import type { NodePool } from '../../crds/nodepool.js';
import { addFinalizer, removeFinalizer } from '../../kube/metadata.js';
import { soonest } from '../../model/collections.js';
import { planPool } from '../../planning/pool/plan.js';
import { type Context, controllerQueue, type Queues, type RecheckAt, reportRefusal } from '../../state/controller.js';
import { groupsLeft } from '../../state/groups/membership.js';
import { type PoolView, viewPool } from '../../state/pool-view.js';
import { NODE_POOLS } from '../../state/resources.js';
import { act, orphanNodes, releaseDeletedNodes } from './actions.js';
import { adopt, adoptable } from './adoption.js';
import { PoolStatusWriter } from './status.js';
import { watchForPools } from './triggers.js';

export function nodePoolController(context: Context): Queues {
  const status = new PoolStatusWriter(context);
  const onStale = (name: string) => tellOfStaleCaches(context, name);
  const queue = controllerQueue(context, { name: 'nodepool', concurrency: 16, onStale }, (name) =>
    reconcile(context, status, name),
  );
  watchForPools(context, queue);
  return { nodepool: queue };
}

async function reconcile(context: Context, status: PoolStatusWriter, name: string): Promise<RecheckAt> {
  await context.ledger.settle(name);
  const pool = await withFinalizer(context, context.cluster.pools.get(name));
  if (!pool) {
    status.forget(name);
    context.ledger.forget(name);
    return releaseDeletedNodes(context, name);
  }

  // Nothing is awaited from here until the ledger holds what the plan spends.
  const now = Date.now();
  const view = viewPool(context, pool, now);
  if (!view.pausedBy) {
    if (view.planning.deleting && pool.spec.deletionPolicy === 'Orphan') return orphan(context, view);
    const strays = adoptable(view);
    if (strays.length > 0) {
      await adopt(context, pool, strays);
      return now;
    }
    if (isEmptied(view)) return release(context, pool);
  }

  const plan = planPool(view.planning);
  // A failed join is recorded before its node goes, or a restart could forget it and buy the same again.
  if (plan.joinFailures?.lastAt === now) await status.write(view, plan);
  else if (!view.pausedBy) {
    await act(context, view, plan).catch((error) =>
      reportRefusal(error, pool, (waiting) => status.write(view, { ...plan, waiting })),
    );
  }
  const statusDueAt = await status.write(view, plan);
  return soonest(now, [plan.recheckAt, view.recheckAt, statusDueAt]);
}

/** An Event, since a status would have to be worked out from those very caches. */
function tellOfStaleCaches({ cluster, events, settings }: Context, name: string): void {
  const pool = cluster.pools.get(name);
  const why = cluster.whyStale(Date.now() - settings.unknownGrace);
  if (!pool || !why) return;
  const message = `Nothing is launched or removed while ${why}; its log has the error`;
  events.record(NODE_POOLS, pool, { type: 'Warning', reason: 'CachesStale', message });
}

async function withFinalizer({ client, cluster }: Context, pool: NodePool | undefined): Promise<NodePool | undefined> {
  if (!pool || pool.metadata.deletionTimestamp) return pool;
  return addFinalizer(client, NODE_POOLS, cluster.pools, pool, FINALIZER);
}

/** A cloud that is still being read may yet show machines to adopt and drain. */
function isEmptied({ pool, planning, fleetNodes, fleet }: PoolView): boolean {
  return (
    planning.deleting &&
    fleetNodes.length === 0 &&
    !fleet?.clouds.some(({ loading }) => loading) &&
    groupsLeft(pool, fleet).length === 0
  );
}

async function orphan(context: Context, { pool, fleetNodes }: PoolView): Promise<undefined> {
  return fleetNodes.length > 0 ? orphanNodes(context, fleetNodes) : release(context, pool);
}

async function release({ client, cluster }: Context, pool: NodePool): Promise<undefined> {
  await removeFinalizer(client, NODE_POOLS, cluster.pools, pool, FINALIZER);
}
