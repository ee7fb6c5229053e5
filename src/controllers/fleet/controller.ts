import { FINALIZER, LABELS } from '../../crds/names.js';
import { addFinalizer, removeFinalizer } from '../../kube/metadata.js';
import { writeStatus } from '../../kube/status-writer.js';
import { soonest } from '../../model/collections.js';
import { MINUTE, SECOND } from '../../model/duration.js';
import { markOf } from '../../model/marks.js';
import { type Context, controllerQueue, type Queues, type RecheckAt } from '../../state/controller.js';
import { viewFleet } from '../../state/fleet-view.js';
import { FLEETS } from '../../state/resources.js';
import { findStrays } from '../../state/strays.js';
import { keepAutoPool } from './auto-pool.js';
import { DeadNodeSweeper, isDownAndUnclaimed } from './dead-nodes.js';
import { setAsideStatuses } from './set-asides.js';
import { fleetStatus } from './status.js';
import { Sweeper } from './sweep.js';

/** Looking at a Fleet keeps its accounts open and its catalogs warm. */
const RESYNC_MS = MINUTE;
const GATHER_MS = 250;

interface Sweepers {
  machines: Sweeper;
  nodes: DeadNodeSweeper;
}

export function fleetController(context: Context, sweepCap: number): Queues {
  const { cluster, clouds, controlPlane } = context;
  const sweepers = { machines: new Sweeper(context, sweepCap), nodes: new DeadNodeSweeper(context, sweepCap) };
  const queue = controllerQueue(context, { name: 'fleet', concurrency: 8 }, (name) =>
    reconcile(context, sweepers, name),
  );

  // A look takes time in proportion to the Fleet, so a larger one gathers more changes into each.
  const soon = (fleet: string | undefined) =>
    fleet !== undefined && queue.addAfter(fleet, GATHER_MS + (cluster.fleets.get(fleet)?.status?.replicas ?? 0));
  const allSoon = () => cluster.fleets.list().forEach(({ metadata }) => soon(metadata.name));
  const all = () => cluster.fleets.list().forEach(({ metadata }) => queue.add(metadata.name));
  cluster.fleets.onChange((current, previous) => {
    const name = (current ?? previous)?.metadata.name;
    if (name !== undefined && current?.metadata.generation !== previous?.metadata.generation) queue.add(name);
    else soon(name);
  });
  // A pool's status follows its FleetNodes, so following the pools is enough, bar FleetNodes that have none.
  cluster.pools.onChange((current, previous) => soon((current ?? previous)?.spec.fleet));
  cluster.fleetNodes.onChange((current, previous) => {
    const spec = (current ?? previous)?.spec;
    if (spec && !cluster.pools.get(spec.pool)) soon(spec.fleet);
    // What a refusal sets aside, it sets aside for every Fleet of the account.
    if (current && markOf(current, 'launchFailure')) allSoon();
  });
  cluster.nodes.onChange((node) => {
    if (node && isDownAndUnclaimed(cluster, node)) soon(node.metadata.labels?.[LABELS.fleet]);
  });
  cluster.secrets.onChange(all);
  controlPlane.onChange(all);
  clouds.onChange(all);
  clouds.onMachine((name) => {
    if (!cluster.fleetNodeOf(name)) allSoon();
  });
  all();
  return { fleet: queue };
}

async function reconcile(context: Context, sweepers: Sweepers, name: string): Promise<RecheckAt> {
  const { client, cluster } = context;
  const now = Date.now();
  context.clouds.closeUnused();
  const stored = cluster.fleets.get(name);
  // A Fleet that is handed over belongs to the cloudfleet controller.
  if (!stored || stored.spec.cloudfleet) {
    sweepers.machines.forget(name);
    return sweepers.nodes.forget(name);
  }

  const noAutoPool = await keepAutoPool(context, stored);
  const pools = cluster.pools.byIndex('fleet', name);
  const fleetNodes = cluster.fleetNodes.byIndex('fleet', name);
  if (stored.metadata.deletionTimestamp && pools.length + fleetNodes.length === 0) {
    await removeFinalizer(client, FLEETS, cluster.fleets, stored, FINALIZER);
    return undefined;
  }
  const fleet = stored.metadata.deletionTimestamp
    ? stored
    : await addFinalizer(client, FLEETS, cluster.fleets, stored, FINALIZER);

  const view = viewFleet(context, fleet, now);
  const loading = view.clouds.some((cloud) => cloud.loading);
  // Just after a start, nothing is known that is better than what the status says.
  if (loading && fleet.status?.observedGeneration === fleet.metadata.generation) return now + SECOND;

  const sweep = await sweepers.machines.sweep(view, findStrays(context, view), now);
  const nodesDueAt = await sweepers.nodes.sweep(view, now);
  const setAside = setAsideStatuses(view, pools, now);
  await writeStatus(client, FLEETS, cluster.fleets, fleet, {
    ...fleetStatus(view, pools, fleetNodes, sweep.problem, noAutoPool),
    setAside: setAside.length > 0 ? setAside : undefined,
  });
  const lapses = soonest(
    now,
    setAside.map(({ until }) => Date.parse(until)),
  );
  return Math.min(
    ...[sweep.recheckAt, nodesDueAt, lapses].map((at) => at ?? Infinity),
    now + (loading ? SECOND : RESYNC_MS),
  );
}
