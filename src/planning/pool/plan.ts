import { soonest } from '../../model/collections.js';
import { timestamp } from '../../model/duration.js';
import { firstFew, plural, type Problem } from '../../model/problem.js';
import { planOrders } from './autoscaled.js';
import { expiresAt, isOverdue, repairVerdict } from './health.js';
import { MOST_CHANGES_PER_PLAN, planLaunches, type Purchases } from './launches.js';
import { planRemovals, released, type Removals, shrinkReason } from './removals.js';
import { caution } from './runaway.js';
import { type Triage, triage } from './triage.js';
import type { PlanNode, PoolPlan, PoolState, Retirement } from './types.js';

/** The next step for a pool, for every cause and every cloud. It is derived afresh each time, so a restart loses nothing. */
export function planPool(state: PoolState): PoolPlan {
  const sorted = triage(state);
  const care = caution(state, sorted);
  const own = planLaunches(state, sorted, care);
  const { launches, postponed } = planOrders(state, sorted, care, own.launches, MOST_CHANGES_PER_PLAN);
  const purchases = { ...own, launches };
  const removals = gated(planRemovals(state, sorted, care, purchases), state);
  const deadlines = sorted.keep.flatMap((node) => [
    repairVerdict(node, state)?.dueAt,
    node.joined ? expiresAt(node, state.policy) : node.createdAt + state.policy.joinTimeoutMs,
  ]);
  return {
    launches,
    postponed,
    retiring: retirements(state, sorted, removals),
    drains: removals.drains.map(({ node }) => node.name),
    reprieves: sorted.reprieved.map(({ name }) => name),
    deletions: sorted.leaving.filter((node) => node.draining?.drained && !node.deleting).map(({ name }) => name),
    joinFailures: care.joinFailures,
    repairHalted: sorted.repairHalted,
    waiting:
      waitingOn(state, sorted, purchases, removals) ??
      (state.scaling || care.hold?.reason === 'RolloutHalted' ? care.hold : undefined),
    deferred: sorted.deferred,
    recheckAt: soonest(state.now, [care.holdUntil, ...deadlines]),
  };
}

function gated(removals: Removals, { drainGate }: PoolState): Removals {
  const drains = removals.drains.filter(({ node }) => !drainGate || !node.joined);
  return drains.length < removals.drains.length ? { drains, blocked: drainGate } : removals;
}

function retirements(state: PoolState, sorted: Triage, removals: Removals): Map<string, Retirement> {
  const shrinking = state.desired === 0 ? sorted.keep.map((node) => ({ node, ...shrinkReason(state) })) : [];
  const doomed = [...shrinking, ...released(state, sorted), ...sorted.broken, ...sorted.replace, ...removals.drains];
  return new Map(doomed.map(({ node, cause, detail }) => [node.name, { cause, detail }]));
}

/** The one thing to tell a person: what blocks the pool if anything does, else what it is doing. */
function waitingOn(state: PoolState, sorted: Triage, purchases: Purchases, removals: Removals): Problem | undefined {
  const draining = [...sorted.leaving, ...removals.drains.map(({ node }) => node)];
  const drainWaits = sorted.leaving.flatMap((node) => node.draining?.waiting ?? []);
  const booting = sorted.keep.filter((node) => !node.joined);
  const held = booting.filter((node) => node.launchWait);
  const hindered = booting.filter((node) => node.joinWait);
  const moving = draining.length + booting.length + purchases.launches.length > 0;
  const down = [...sorted.keep, ...sorted.broken.map(({ node }) => node)].filter(
    (node) => node.joined && !node.available,
  );
  const overdue = booting.filter((node) => isOverdue(node, state));

  // Where going first would not help either, that is the more useful thing to know.
  if (!moving && purchases.atLimit && removals.blocked?.reason === 'LimitReached') return removals.blocked;
  if (purchases.blocked && (purchases.blocked.stalled || !moving)) return purchases.blocked;
  return (
    drainWaits.find(({ reason }) => reason !== 'Draining') ??
    (moving ? undefined : removals.blocked) ??
    sorted.repairHalted ??
    drainWaits[0] ??
    about(draining, 'Removing', (names) => `removing ${names}`) ??
    about(overdue, 'NodesNotJoining', (names) => `${names} did not join within joinTimeout`) ??
    about(held, 'Launching', (names) => `waiting to launch ${names}: ${held[0]?.launchWait}`) ??
    about(hindered, 'Launching', (names) => `waiting for ${names} to join: ${hindered[0]?.joinWait}`) ??
    about(booting, 'Launching', (names) => `waiting for ${names} to join`) ??
    (moving ? { reason: 'Launching', message: `launching ${plural(purchases.launches.length, 'node')}` } : undefined) ??
    sorted.unrepaired ??
    about(down, 'NodesUnavailable', (names) => `waiting for ${names} to be available again; ${outlook(down, state)}`) ??
    about(
      sorted.replace.map(({ node }) => node),
      'Replacing',
      (names) => `waiting to replace ${names}`,
    )
  );
}

function outlook(down: readonly PlanNode[], state: PoolState): string {
  const dueAt = Math.min(...down.map((node) => repairVerdict(node, state)?.dueAt ?? Infinity));
  return dueAt === Infinity
    ? 'no repair is due, so delete a FleetNode to replace it'
    : `repair is due at ${timestamp(dueAt)}`;
}

function about(nodes: readonly PlanNode[], reason: string, say: (names: string) => string): Problem | undefined {
  return nodes.length === 0 ? undefined : { reason, message: say(firstFew(nodes.map(({ name }) => name))) };
}
