// The budget gate: which nodes may start to drain now.
import { byRanks, least } from '../../model/collections.js';
import type { Problem } from '../../model/problem.js';
import { NO_USAGE, refund, spend, totalUsage, withinLimits } from '../limits.js';
import { spareFor } from './autoscaled.js';
import { staleness } from './health.js';
import { candidatesFor, MOST_CHANGES_PER_PLAN, passedByCheapest, type Purchases, surgeRoom } from './launches.js';
import type { Caution } from './runaway.js';
import { Spread } from './spread.js';
import { awaitsRepair, type Doomed, heldFromChoice, type Triage } from './triage.js';
import { type Cause, type PlanNode, type PoolState, REPAIR_CAUSES } from './types.js';

export interface Removals {
  drains: Doomed[];
  /** Why a node that should go cannot start to drain. */
  blocked?: Problem;
}

interface Situation {
  state: PoolState;
  sorted: Triage;
  caution: Caution;
  purchases: Purchases;
}

export const isRepair = (cause: Cause | undefined) => REPAIR_CAUSES.some((repair) => repair === cause);

export function planRemovals(state: PoolState, sorted: Triage, caution: Caution, purchases: Purchases): Removals {
  const situation = { state, sorted, caution, purchases };
  const removals: Removals = { drains: [...sorted.scrap] };
  const budget = new Budget(state, sorted);
  repair(situation, removals);
  replace(situation, budget, removals);
  scaleDown(situation, budget, removals);
  release(situation, budget, removals);
  return removals;
}

/** One budget for every voluntary cause. A node holds its slot until its machine is gone. */
class Budget {
  /** Available nodes beyond the wanted count; below zero, the pool is short. */
  spare: number;
  inUse: number;

  constructor({ desired }: PoolState, { keep, replace: doomed, leaving }: Triage) {
    this.spare = [...keep, ...doomed.map(({ node }) => node)].filter((node) => node.available).length - desired;
    this.inUse = leaving.filter((node) => node.joined && !isRepair(node.draining?.cause)).length;
  }

  take(node: PlanNode): void {
    this.spare -= Number(node.available);
    this.inUse += 1;
  }
}

function repair({ state, sorted, purchases }: Situation, removals: Removals): void {
  const standing = sorted.keep.filter((node) => node.joined).length + sorted.replace.length + sorted.broken.length;
  let replaced = standing - state.desired;
  let slotFree = !sorted.leaving.some((node) => isRepair(node.draining?.cause) && node.phase !== 'MISSING');
  // No more nodes can come until one has left, and that one waits for the missing node to go.
  const isStuck =
    sorted.leaving.some(awaitsRepair) && surgeRoom(state, sorted) <= 0 && sorted.keep.every((node) => node.joined);
  for (const doomed of sorted.broken) {
    const needsSlot = doomed.cause !== 'Missing';
    const makesRoom = (isStuck && !needsSlot) || (purchases.atLimit === true && freesEnough(doomed.node, state));
    if ((replaced <= 0 && !makesRoom) || (needsSlot && !slotFree)) continue;
    removals.drains.push(doomed);
    replaced -= 1;
    slotFree &&= !needsSlot;
  }
}

function replace(situation: Situation, budget: Budget, removals: Removals): void {
  const { state, sorted } = situation;
  const { maxSurge, maxUnavailable } = state.policy;
  // With more machines than a rollout accounts for, this is a scale-down, at a scale-down's pace.
  const shrinking = state.desired === 0 || surgeRoom(state, sorted) < 0;
  const slots = Math.max(1, shrinking ? maxUnavailable : maxSurge + maxUnavailable);
  let surplus = sorted.keep.filter((node) => node.joined).length + sorted.replace.length - state.desired;

  for (const doomed of sorted.replace) {
    if (budget.inUse >= slots) return;
    const { node } = doomed;
    const inPool = node.available ? budget.spare : surplus;
    const spare = state.scaling ? spareFor(node, inPool, state, sorted) : inPool;
    if (spare + allowedAhead(doomed, situation) < 1) continue;
    const obstacle = (spare < 1 ? noRoomAfter(doomed, situation, removals) : undefined) ?? drainObstacle(node, state);
    if (obstacle) {
      removals.blocked ??= obstacle;
      continue;
    }
    removals.drains.push(doomed);
    budget.take(node);
    surplus -= 1;
  }
}

/** How many nodes may go ahead of their replacements. */
function allowedAhead({ cause }: Doomed, { state, caution, purchases }: Situation): number {
  const { maxSurge, maxUnavailable } = state.policy;
  const { closed } = state.market;
  // Someone asked for this node to go, and no replacement can be had first.
  if (cause === 'Deleted' && (purchases.atLimit || caution.hold || (closed && !closed.transient)))
    return Math.max(1, maxUnavailable);
  if (closed || caution.hold) return 0;
  if (!caution.oneAtATime) return maxUnavailable;
  return maxSurge === 0 || purchases.atLimit ? Math.min(1, maxUnavailable) : 0;
}

/** Whether a replacement would fit the limits with this node gone. If not, removing it would only shrink the pool. */
function freesEnough(node: PlanNode, state: PoolState): boolean {
  const allowances = refund(state.allowances, node.usage);
  return candidatesFor(node, state).some(({ usage }) => withinLimits(allowances, usage));
}

/** Why a node may not go ahead of its replacement: the limits could not fill every gap that the pool would then have. */
function noRoomAfter({ node, cause }: Doomed, { state, sorted }: Situation, { drains }: Removals): Problem | undefined {
  const gone = [...sorted.leaving, ...drains.map((drain) => drain.node), node];
  const gaps = state.desired - (state.nodes.length - gone.length);
  const candidates = candidatesFor(node, state);
  if (cause === 'Deleted' || gaps <= 0) return undefined;
  const others = totalUsage(Array.from({ length: gaps - 1 }, () => candidates[0]?.usage ?? NO_USAGE));
  const allowances = spend(refund(state.allowances, totalUsage(gone.map(({ usage }) => usage))), others);
  if (candidates.some(({ usage }) => withinLimits(allowances, usage))) return undefined;
  const limit = passedByCheapest(candidates, allowances);
  return { reason: 'LimitReached', message: `${node.name} cannot be replaced, even if it goes first: ${limit}` };
}

/** Checked before the cordon, so that a node is not left half drained. `drainTimeout` is the user's word to go ahead. */
function drainObstacle(node: PlanNode, state: PoolState): Problem | undefined {
  const { barrier, doNotDisrupt, budget } = state.inspect(node.name);
  return barrier ?? (state.policy.drainTimeoutMs === undefined ? (doNotDisrupt ?? budget) : undefined);
}

/** An adopted node is UNKNOWN from its start, until it has a status. */
const isLost = ({ joined, phase, phaseSince, createdAt }: PlanNode) =>
  joined && (phase === 'MISSING' || (phase === 'UNKNOWN' && phaseSince > createdAt));

function scaleDown({ state, sorted }: Situation, budget: Budget, removals: Removals): void {
  const surplus = Math.min(sorted.keep.length - state.desired, MOST_CHANGES_PER_PLAN);
  if (surplus <= 0) return;
  const slots = Math.max(1, state.policy.maxUnavailable);
  const spread = new Spread(state.policy.spread, sorted.keep);
  const remaining = new Set(sorted.keep.filter((node) => !node.joined || budget.inUse < slots));
  for (const node of remaining) {
    const obstacle = scaleDownObstacle(node, state);
    if (!obstacle) continue;
    removals.blocked ??= obstacle;
    remaining.delete(node);
  }

  const leastMissed = byRanks<PlanNode>(
    (node) => node.joined,
    (node) => node.available,
    // A node that was adopted a moment ago is not available yet either.
    (node) => !isLost(node),
    (node) => !node.cordoned,
    (node) => state.inspect(node.name).hostsOperator,
    (node) => state.inspect(node.name).budget !== undefined,
    (node) => -spread.crowding(node.labels),
    (node) => state.inspect(node.name).pods,
    (node) => -node.usage.hourlyCost,
    (node) => -node.createdAt,
    (node) => !staleness(node, state),
    (node) => node.name,
  );
  const lost = sorted.keep.filter(isLost).length;
  const asked = surplus - gatedSurge(state, sorted);
  for (let removed = 0; removed < surplus; removed++) {
    const node = least(remaining, leastMissed);
    if (removed >= asked && (!node || (node.joined && state.inspect(node.name).pods > 0))) break;
    if (!node || (node.joined && budget.inUse >= slots)) return;
    // A managed group replaces a lost machine by itself, and it is the lost node that must make way.
    if (!node.joined && sorted.keep.length - removed - lost <= state.desired) return;
    // A node that works does not go in place of one that is down and may not be removed.
    if (node.available && budget.spare < 1) return;
    removals.drains.push({ node, ...shrinkReason(state) });
    remaining.delete(node);
    spread.add(node.labels, -1);
    if (node.joined) budget.take(node);
  }
  removals.blocked = undefined;
}

/** Replacements that a closing window has caught. Nobody asked for a scale-down, so no pod is evicted to be rid of them. */
function gatedSurge(state: PoolState, { keep }: Triage): number {
  if (!state.rolloutGate || state.desired === 0) return 0;
  const stale = new Set(keep.filter((node) => staleness(node, state)).map(({ name }) => name));
  const replacements = keep.filter(({ replaces }) => replaces?.some((name) => stale.has(name)));
  return Math.min(replacements.length, state.policy.maxSurge);
}

function scaleDownObstacle(node: PlanNode, state: PoolState): Problem | undefined {
  if (!node.joined) return state.deleting ? undefined : node.untouchable;
  // Deleting the pool names every node, so nothing about it is the operator's choice.
  return (state.deleting ? undefined : heldFromChoice(node, state)) ?? drainObstacle(node, state);
}

/** The autoscaler's choices that still hold. */
export function released(state: PoolState, { keep, reprieved, repairHalted }: Triage): Doomed[] {
  if (!state.scaling?.releases.size || repairHalted) return [];
  const byName = new Map(keep.map((node) => [node.name, node]));
  return [...state.scaling.releases].flatMap(([name, retirement]) => {
    const node = byName.get(name);
    if (!node || reprieved.includes(node) || heldFromChoice(node, state)) return [];
    const holds = retirement.cause === 'Empty' ? state.inspect(name).pods === 0 : !state.rolloutGate;
    return holds ? [{ node, ...retirement }] : [];
  });
}

function release({ state, sorted }: Situation, budget: Budget, removals: Removals): void {
  const chosen = released(state, sorted);
  if (chosen.length === 0) return;
  const going = new Set(removals.drains.map(({ node }) => node));
  let surplus = sorted.keep.filter((node) => node.available && !going.has(node)).length - (state.scaling?.min ?? 0);
  for (const doomed of chosen) {
    if (surplus <= 0 || budget.inUse >= Math.max(1, state.policy.maxUnavailable)) return;
    const { barrier, budget: protection } = state.inspect(doomed.node.name);
    if (going.has(doomed.node) || (barrier ?? protection)) continue;
    removals.drains.push(doomed);
    budget.take(doomed.node);
    surplus -= 1;
  }
}

export function shrinkReason({ deleting, desired }: PoolState): Omit<Doomed, 'node'> {
  return deleting
    ? { cause: 'PoolDeleted', detail: 'its pool was deleted' }
    : { cause: 'ScaleDown', detail: `the pool wants ${desired}` };
}
