// Gathers all that autoscaling needs to know of the cluster, in a single tick.
import type { FleetNode, FleetNodeSpec } from '../crds/fleetnode.js';
import type { NodePool } from '../crds/nodepool.js';
import { getOrCreate } from '../model/collections.js';
import { bornAt, boughtFor, markedAt, markOf, replacedBy } from '../model/marks.js';
import { usualLabels } from '../planning/autoscaling/auto-pool.js';
import { scalingPolicyOf } from '../planning/autoscaling/policy.js';
import type { Machine, ScalingPool, Snapshot } from '../planning/autoscaling/types.js';
import { phaseOf } from '../planning/conditions.js';
import { labelsOfNode } from '../planning/constraints.js';
import { NO_USAGE, spend, totalUsage, type Usage, usageOfNode, withinLimits } from '../planning/limits.js';
import { planLaunches } from '../planning/pool/launches.js';
import { policyOf } from '../planning/pool/policy.js';
import { caution } from '../planning/pool/runaway.js';
import { triage } from '../planning/pool/triage.js';
import { NO_LOAD, type Order } from '../planning/pool/types.js';
import { pricingOf } from '../planning/pricing.js';
import { Blueprints } from './blueprints.js';
import { isLeaving } from './cluster.js';
import { viewFleet } from './fleet-view.js';
import { inspectNode } from './node-load.js';
import { causeOf } from './plan-node.js';
import { generationsOf, type PoolView, viewPool } from './pool-view.js';
import type { State } from './state.js';

/** A pool's launches that have no FleetNode yet. */
interface Prospects {
  view: PoolView;
  coming: Pick<Order, 'candidate' | 'boughtFor' | 'replaces'>[];
  /** What they will count against limits, with all that the pool is still short of its count. */
  claims: Usage;
  hold: ScalingPool['closed'];
}

export function viewScaling(state: State, now: number): Snapshot & { recheckAt: (number | undefined)[] } {
  const { cluster, ledger } = state;
  const kits = new Map<string, Kit>();
  const kitOf = (pool: string, fleet: string) => getOrCreate(kits, pool, () => kitFor(state, pool, fleet, now));
  const prospects = cluster.pools
    .list()
    .filter((pool) => pool.spec.autoscaling ?? isShort(state, pool))
    .map((pool) => prospectsOf(viewPool(state, pool, now)));
  const reserved = cluster.fleets
    .list()
    .flatMap(({ metadata }) => ledger.reservations(metadata.name))
    .filter(([name]) => !cluster.fleetNodes.get(name));

  const machines = [
    ...cluster.fleetNodes.list().map((each) => storedMachine(state, each, kitOf(each.spec.pool, each.spec.fleet))),
    ...reserved.map(([name, spec, marks]) => ({
      ...machineOf(name, spec, kitOf(spec.pool, spec.fleet), now),
      boughtFor: boughtFor(marks.boughtFor),
      replaces: replacedBy(marks.replaces),
    })),
    ...prospects.flatMap(({ view: { pool }, coming }) =>
      coming.map((order, index) => orderedMachine(pool, order, index, kitOf(pool.metadata.name, pool.spec.fleet), now)),
    ),
  ];
  const pools = prospects.flatMap((own) => {
    const { metadata, spec } = own.view.pool;
    const creating = reserved.filter(([, { pool }]) => pool === metadata.name).length;
    return scalingPool(own, prospects, creating, kitOf(metadata.name, spec.fleet).blueprints) ?? [];
  });
  return {
    now,
    machines,
    pools,
    pods: cluster.pods.list(),
    nodes: cluster.nodes.list(),
    daemonSets: cluster.daemonSets.list(),
    storage: {
      claim: (key) => cluster.claims.get(key),
      volume: (name) => cluster.volumes.get(name),
      storageClass: (name) => cluster.storageClasses.get(name),
    },
    csiNode: (name) => cluster.csiNodes.get(name),
    namespaceLabels: (name) => cluster.namespaces.get(name)?.metadata.labels,
    edition: prospects
      .filter(({ view }) => view.pool.spec.autoscaling)
      .map(({ view }) => `${view.pool.metadata.uid}/${generationsOf(view.pool, view.fleet)}`)
      .join(),
    recheckAt: prospects.map(({ view }) => view.recheckAt),
  };
}

function isShort({ cluster }: State, { metadata, spec, status }: NodePool): boolean {
  const own = cluster.fleetNodes.byIndex('pool', metadata.name);
  const staying = own.filter((fleetNode) => !isLeaving(fleetNode) && !markOf(fleetNode, 'launchFailure'));
  return !metadata.deletionTimestamp && staying.length < (spec.replicas ?? status?.desired ?? 0);
}

function prospectsOf(view: PoolView): Prospects {
  const { planning, pausedBy } = view;
  if (pausedBy)
    return { view, coming: [], claims: NO_USAGE, hold: { reason: 'Paused', message: `${pausedBy} is paused` } };
  if (planning.deleting)
    return { view, coming: [], claims: NO_USAGE, hold: { reason: 'Removing', message: 'it is being deleted' } };
  const sorted = triage(planning);
  const care = caution(planning, sorted);
  const own = planLaunches(planning, sorted, care).launches.map(({ candidate, replaces }) => ({
    candidate,
    boughtFor: {},
    replaces: replaces ? [replaces.node] : [],
  }));
  const coming = [...own, ...(planning.scaling?.orders ?? [])];

  const [poolLimits] = planning.allowances;
  const each = planning.market.candidates[0]?.usage ?? { ...NO_USAGE, nodes: 1 };
  const unordered = planning.desired - sorted.keep.length - sorted.replace.length - sorted.broken.length - own.length;
  const later = Array.from({ length: poolLimits && withinLimits([poolLimits], each) ? unordered : 0 }, () => each);
  const claims = totalUsage([...coming.map(({ candidate }) => candidate.usage), ...later]);
  return { view, coming, claims, hold: care.hold };
}

function scalingPool(
  { view, claims, hold }: Prospects,
  all: readonly Prospects[],
  creating: number,
  blueprints: Blueprints,
): ScalingPool | undefined {
  const { pool, fleet, planning, market, pausedBy } = view;
  if (!pool.spec.autoscaling) return undefined;
  const inFleet = totalUsage(
    all.filter((other) => other.view.pool.spec.fleet === pool.spec.fleet).map((other) => other.claims),
  );
  const closed = hold ?? market.closed;
  return {
    name: pool.metadata.name,
    fleet: pool.spec.fleet,
    policy: { ...planning.policy, ...scalingPolicyOf(pool.spec.autoscaling, fleet?.fleet.spec.scalingProfile) },
    size: planning.desired + creating + (planning.scaling?.orders.length ?? 0),
    candidates: closed ? [] : market.candidates,
    blueprintOf: (candidate) => blueprints.ofCandidate(candidate),
    usual: usualLabels(pool, fleet?.fleet),
    allowances: [...spend(planning.allowances.slice(0, 1), claims), ...spend(planning.allowances.slice(1), inFleet)],
    closed,
    frozen: pausedBy !== undefined || planning.deleting || !fleet,
    repackGate: planning.rolloutGate,
  };
}

type Kit = ReturnType<typeof kitFor>;

/** What all the machines of a pool share. */
function kitFor(state: State, poolName: string, fleetName: string, now: number) {
  const [pool, fleet] = [state.cluster.pools.get(poolName), state.cluster.fleets.get(fleetName)];
  const view = fleet && viewFleet(state, fleet, now);
  return {
    blueprints: new Blueprints(pool, view),
    pricing: view?.pricing ?? pricingOf(undefined, []),
    joinTimeoutMs: policyOf(pool?.spec ?? {}, 0).joinTimeoutMs,
  };
}

const UNBORN = {
  node: undefined,
  joinedAt: undefined,
  lost: false,
  retiring: undefined,
  drainingSince: undefined,
  deleted: false,
  boughtFor: {},
  replaces: [],
  inspect: () => NO_LOAD,
};

function machineOf(name: string, spec: FleetNodeSpec, kit: Kit, createdAt: number): Machine {
  return {
    ...UNBORN,
    name,
    createdAt,
    pool: spec.pool,
    labels: labelsOfNode(spec),
    blueprint: kit.blueprints.ofNode(spec),
    price: usageOfNode(spec, kit.pricing).hourlyCost,
    joinTimeoutMs: kit.joinTimeoutMs,
  };
}

function storedMachine(state: State, fleetNode: FleetNode, kit: Kit): Machine {
  const { metadata, spec } = fleetNode;
  const joinedAt = markedAt(fleetNode, 'joinedAt');
  const phase = phaseOf(fleetNode);
  return Object.assign(machineOf(metadata.name, spec, kit, bornAt(fleetNode)), {
    node: state.cluster.nodeOf(metadata.name),
    joinedAt,
    lost: markOf(fleetNode, 'launchFailure') !== undefined || phase === 'MISSING' || phase === 'STOPPED',
    retiring: causeOf(fleetNode),
    drainingSince: markedAt(fleetNode, 'drainSince'),
    deleted: metadata.deletionTimestamp !== undefined,
    boughtFor: boughtFor(markOf(fleetNode, 'boughtFor')),
    replaces: replacedBy(markOf(fleetNode, 'replaces')),
    inspect: () => inspectNode(state, fleetNode),
  });
}

function orderedMachine(
  pool: NodePool,
  order: Prospects['coming'][number],
  index: number,
  kit: Kit,
  now: number,
): Machine {
  const { candidate } = order;
  return {
    ...UNBORN,
    name: `${pool.metadata.name}/ordered-${index}`,
    createdAt: now,
    pool: pool.metadata.name,
    labels: candidate.labels,
    blueprint: kit.blueprints.ofCandidate(candidate),
    price: candidate.usage.hourlyCost,
    joinTimeoutMs: kit.joinTimeoutMs,
    boughtFor: order.boughtFor,
    replaces: order.replaces,
  };
}
