import { LABELS } from '../../crds/names.js';
import { byRanks, least } from '../../model/collections.js';
import type { Problem } from '../../model/problem.js';
import { type Allowance, describePassedLimit, spend, withinLimits } from '../limits.js';
import { likeForLike, withoutSuccessor } from './autoscaled.js';
import { type Caution, onTrial } from './runaway.js';
import { Spread } from './spread.js';
import type { Doomed, Triage } from './triage.js';
import type { Launch, PlanNode, PoolState } from './types.js';

/** A larger change takes several plans, so that no pool holds the event loop for long. */
export const MOST_CHANGES_PER_PLAN = 200;

export interface Purchases {
  launches: Launch[];
  /** Why the pool stays short of nodes. */
  blocked?: Problem;
  atLimit?: boolean;
}

export function planLaunches(state: PoolState, sorted: Triage, caution: Caution): Purchases {
  const short = state.desired - sorted.keep.length;
  if (short <= 0) return { launches: [] };
  const blocked = caution.hold ?? state.market.closed;
  if (blocked) return { launches: [], blocked };

  const most = caution.oneAtATime ? 1 - onTrial(sorted) : MOST_CHANGES_PER_PLAN;
  const count = Math.min(short, surgeRoom(state, sorted), most);
  // The first launches fill plain gaps, and those beyond replace the doomed, in their order.
  const doomed = state.scaling ? withoutSuccessor(sorted) : [...sorted.broken, ...sorted.replace];
  const firstReplaced = doomed.length - short;

  const launches: Launch[] = [];
  const spread = new Spread(state.policy.spread, sorted.keep);
  let { allowances } = state;
  while (launches.length < count) {
    const replaced = doomed[firstReplaced + launches.length];
    const candidates = candidatesFor(replaced?.node, state);
    const candidate = choose(candidates, allowances, spread, state);
    if (!candidate) return { launches, atLimit: true, blocked: limitReached(candidates, allowances, replaced) };
    // One launch finds out whether an offering is back, before the rest are committed to it or to a dearer one.
    if (candidate.untried && (launches.length > 0 || sorted.keep.some((node) => !node.accepted))) break;
    launches.push({
      candidate,
      replaces: replaced && { node: replaced.node.name, cause: replaced.cause, detail: replaced.detail },
    });
    allowances = spend(allowances, candidate.usage);
    spread.add(candidate.labels, 1);
  }
  return { launches };
}

/** How many more machines may exist. Repair has one slot of its own. */
export function surgeRoom({ desired, policy, nodes }: PoolState, { broken }: Triage): number {
  const machines = nodes.filter((node) => !node.launchFailure && node.phase !== 'MISSING').length;
  const repairSlot = broken.some(({ cause }) => cause !== 'Missing') ? 1 : 0;
  return desired + policy.maxSurge + repairSlot - machines;
}

export function candidatesFor(replaced: PlanNode | undefined, state: PoolState): PoolState['market']['candidates'] {
  const { candidates } = state.market;
  if (!replaced) return candidates;
  const inZone = state.inspect(replaced.name).boundToZone
    ? candidates.filter(({ labels }) => labels[LABELS.zone] === replaced.labels[LABELS.zone])
    : [];
  const reachable = inZone.length > 0 ? inZone : candidates;
  return state.scaling ? likeForLike(replaced, reachable) : reachable;
}

function choose(
  candidates: PoolState['market']['candidates'],
  allowances: readonly Allowance[],
  spread: Spread,
  { policy }: PoolState,
) {
  const affordable = ({ usage }: (typeof candidates)[number]) => withinLimits(allowances, usage);
  if (policy.spread.length === 0) return candidates.find(affordable);
  return least(
    candidates.filter(affordable),
    byRanks(({ labels }) => spread.crowding(labels)),
  );
}

export function passedByCheapest(
  [cheapest]: PoolState['market']['candidates'],
  allowances: readonly Allowance[],
): string {
  return (cheapest && describePassedLimit(allowances, cheapest.usage)) ?? 'nothing is on offer';
}

function limitReached(
  candidates: PoolState['market']['candidates'],
  allowances: readonly Allowance[],
  replaced: Doomed | undefined,
): Problem {
  const limit = passedByCheapest(candidates, allowances);
  if (!replaced) return { reason: 'LimitReached', message: limit };
  return {
    reason: 'SurgeBlocked',
    message: `${replaced.node.name} cannot be replaced: ${limit}. Raise the limit, or set maxUnavailable to remove nodes first`,
  };
}
