// Gathers all that the planner needs to know of one pool, in a single tick.
import type { Fleet } from '../crds/fleet.js';
import type { FleetNode } from '../crds/fleetnode.js';
import type { NodePool } from '../crds/nodepool.js';
import { conditionSince } from '../crds/status.js';
import { getOrCreate, soonest } from '../model/collections.js';
import type { Instance } from '../model/instance.js';
import { isReady, type Node } from '../model/kubernetes.js';
import { markOf, replacedBy } from '../model/marks.js';
import { firstFew, type Problem } from '../model/problem.js';
import { driftCheck } from '../planning/drift.js';
import { isTaggedAs } from '../planning/fleetnode-spec.js';
import { autoscaledSize } from '../planning/pool/autoscaled.js';
import {
  dependencyGate,
  type Gate,
  invalidDisruption,
  type Neighbours,
  successorGate,
  windowGate,
} from '../planning/pool/gates.js';
import { policyOf } from '../planning/pool/policy.js';
import type { NodeLoad, PoolState } from '../planning/pool/types.js';
import { type Pricing, pricingOf } from '../planning/pricing.js';
import { fleetAllowance, poolAllowance, spendingOf } from './allowances.js';
import { accessFor, type FleetView, viewFleet } from './fleet-view.js';
import { type MarketView, unknownValueProblem, viewMarket } from './market.js';
import { inspectNode } from './node-load.js';
import { planNodeOf, withMachine } from './plan-node.js';
import type { State } from './state.js';
import { findStrays, type Stray } from './strays.js';

export interface PoolView {
  pool: NodePool;
  fleet: FleetView | undefined;
  fleetNodes: FleetNode[];
  strays: Stray[];
  pricing: Pricing;
  market: MarketView;
  planning: PoolState;
  /** What is paused, if anything. */
  pausedBy: string | undefined;
  invalid: Problem | undefined;
  window: Gate | undefined;
  recheckAt: number | undefined;
}

export function pausedBy({ cluster }: State, { fleet, pool }: { fleet: string; pool: string }): string | undefined {
  if (cluster.pools.get(pool)?.spec.paused) return `NodePool ${pool}`;
  return cluster.fleets.get(fleet)?.spec.paused ? `Fleet ${fleet}` : undefined;
}

/** Failed joins are held against the specs that they were launched from. */
export function generationsOf(pool: NodePool, fleet: FleetView | undefined): string {
  return `${editsOf(pool)}/${fleet && editsOf(fleet.fleet)}`;
}

/** Kubernetes counts a deletion as a generation too, and that is no reason to try again. */
function editsOf({ metadata: { generation = 0, deletionTimestamp } }: NodePool | Fleet): number {
  return deletionTimestamp ? generation - 1 : generation;
}

/** `plan` passes a pool and a Fleet that are not the stored ones. */
export function viewPool(
  state: State,
  pool: NodePool,
  now: number,
  fleetObject = state.cluster.fleets.get(pool.spec.fleet),
): PoolView {
  const { cluster } = state;
  const { name } = pool.metadata;
  const fleet = fleetObject && viewFleet(state, fleetObject, now);
  const fleetNodes = cluster.fleetNodes.byIndex('pool', name);
  const pricing =
    fleet?.pricing ??
    pricingOf(
      undefined,
      fleetNodes.flatMap(({ spec }) => spec.currency ?? []),
    );
  const strays = fleet ? findStrays(state, fleet) : [];
  const spending = fleet ? spendingOf(state, fleet, strays) : [];
  const allowances = fleet ? [poolAllowance(pool, spending), fleetAllowance(fleet, spending)] : [];
  const market = withoutDuplicates(state, pool, viewMarket(state, pool, fleet, now, allowances));

  const driftOf = driftCheck(fleetObject?.spec ?? {}, pool.spec.template ?? {}, state.controlPlane.facts.version);
  const drifts = fleetNodes.map(({ spec }) => driftOf(spec));
  const { joinTimeoutMs } = policyOf(pool.spec, 0);
  const nodes = fleetNodes.map((fleetNode, index) => {
    const node = planNodeOf(fleetNode, cluster.nodeOf(fleetNode.metadata.name), pricing, drifts[index]?.message);
    const seemsUnlaunched = !node.accepted && now >= node.createdAt + joinTimeoutMs;
    return seemsUnlaunched ? withMachine(node, fleetNode, listedMachine(state, fleetNode)) : node;
  });

  const deleting = pool.metadata.deletionTimestamp !== undefined && pool.spec.deletionPolicy !== 'Protect';
  const { autoscaling } = pool.spec;
  const scaling =
    autoscaling && !deleting ? { min: 0, ...autoscaling, ...state.recommendations.of(name, now) } : undefined;
  const desired = deleting || scaling ? 0 : desiredCount(pool, fleetNodes);
  const policy = policyOf(pool.spec, desired || nodes.length);

  const neighbours = neighboursIn(state);
  const invalid = invalidDisruption(pool, neighbours);
  const window = invalid ? undefined : windowGate(pool, now);
  // A mistyped value must not be what makes a node outdated.
  const typo = unknownValueProblem(
    market.unknownValues.filter(({ key }) => drifts.some((drift) => drift?.constraint === key)),
  );
  const rolloutGate: Gate | undefined = invalid ?? typo ?? dependencyGate(pool, neighbours, now) ?? window;
  const drainGate = deleting
    ? successorGate(pool, cluster.pools.byIndex('fleet', pool.spec.fleet), policy.joinTimeoutMs, now)
    : undefined;

  const loads = new Map<string, NodeLoad>();
  const failures = pool.status?.joinFailures;
  const planning: PoolState = {
    now,
    policy,
    desired,
    scaling,
    deleting,
    nodes,
    market,
    rolloutGate,
    drainGate,
    inspect: (node) => getOrCreate(loads, node, () => inspectNode(state, cluster.fleetNodes.get(node))),
    allowances,
    rolloutSince: conditionSince(pool, 'UpToDate', 'False'),
    recoveredAt:
      conditionSince(pool, 'RepairHalted', 'True') === undefined ? conditionSince(pool, 'RepairHalted', 'False') : now,
    joinFailures:
      failures?.generations === generationsOf(pool, fleet)
        ? { ...failures, lastAt: Date.parse(failures.lastAt) }
        : undefined,
  };
  if (scaling) planning.desired = autoscaledSize(planning, scaling);
  return {
    pool,
    fleet,
    fleetNodes,
    pricing,
    market,
    planning,
    window,
    strays: strays.filter((stray) => stray.pool === name),
    pausedBy: pausedBy(state, { fleet: pool.spec.fleet, pool: name }),
    invalid: invalid ?? typo,
    recheckAt: soonest(now, [market.recheckAt, rolloutGate?.opensAt, window?.opensAt, drainGate?.opensAt]),
  };
}

function listedMachine(state: State, { metadata: { name }, spec }: FleetNode): Instance | undefined {
  const namesakes = accessFor(state, spec).account?.inventory.named(name);
  return namesakes?.find((one) => one.state !== 'failed' && isTaggedAs(one, name, state.installation));
}

/** Without `replicas`, a pool keeps the count that it has, and after a restore that is the count that it adopts. */
export function desiredCount({ spec, status }: NodePool, fleetNodes: readonly FleetNode[]): number {
  if (spec.replicas !== undefined) return spec.replicas;
  const staying = fleetNodes.filter((fleetNode) => !markOf(fleetNode, 'retiring') && markOf(fleetNode, 'joinedAt'));
  const names = new Set(staying.map(({ metadata }) => metadata.name));
  // A replacement is no growth, even when the node that it was for is kept after all.
  const isSurge = (fleetNode: FleetNode) => replacedBy(markOf(fleetNode, 'replaces')).some((name) => names.has(name));
  return Math.max(status?.desired ?? 0, staying.filter((fleetNode) => !isSurge(fleetNode)).length);
}

export function unclaimedNodes({ cluster }: State, { metadata }: NodePool): Node[] {
  return cluster.nodes.byIndex('pool', metadata.name).filter((node) => cluster.isUnclaimed(node));
}

/** A Ready Node of the pool that has no FleetNode is a machine that the cloud's list has not shown us yet. */
function withoutDuplicates(state: State, pool: NodePool, market: MarketView): MarketView {
  const unclaimed = unclaimedNodes(state, pool).filter(isReady);
  if (market.closed || unclaimed.length === 0) return market;
  const names = firstFew(unclaimed.map(({ metadata }) => metadata.name));
  const message = `${names} carry this pool's label, but the cloud lists no such machines for this installation; nothing is launched until it does or the label is removed`;
  return { ...market, candidates: [], closed: { reason: 'UnclaimedNodes', message } };
}

function neighboursIn({ cluster, controlPlane }: State): Neighbours {
  return {
    pool: (name) => cluster.pools.get(name),
    hasOutdatedNodes({ metadata, spec }) {
      const driftOf = driftCheck(
        cluster.fleets.get(spec.fleet)?.spec ?? {},
        spec.template ?? {},
        controlPlane.facts.version,
      );
      return cluster.fleetNodes.byIndex('pool', metadata.name).some((fleetNode) => driftOf(fleetNode.spec));
    },
  };
}
