// What is different about an autoscaled pool: its size follows from its nodes, and its nodes are not alike.
import { LABELS } from '../../crds/names.js';
import { byRanks } from '../../model/collections.js';
import { placementKey } from '../../model/offering.js';
import { spend, withinLimits } from '../limits.js';
import { type Caution, onTrial } from './runaway.js';
import { type Doomed, type Triage, triage } from './triage.js';
import {
  type Launch,
  type Market,
  type Order,
  type PlanNode,
  type PoolState,
  type Scaling,
  swapLasts,
} from './types.js';

/** Each node stands for itself until a replacement for it has been ordered. No count is stored, so none can be stale. */
export function autoscaledSize(state: PoolState, { min, max }: Scaling): number {
  const sorted = triage(state);
  const staying = new Set(sorted.keep.map(({ name }) => name));
  const swappingIn = state.nodes.filter(
    ({ replaces, createdAt }) =>
      replaces?.some((name) => staying.has(name)) && state.now < createdAt + swapLasts(state.policy.joinTimeoutMs),
  );
  return Math.max(min, Math.min(max + swappingIn.length, sorted.keep.length + withoutSuccessor(sorted).length));
}

export function withoutSuccessor({ keep, broken, replace }: Triage): Doomed[] {
  const succeeded = new Set(keep.flatMap(({ replaces }) => replaces ?? []));
  return [...broken, ...replace].filter(({ node }) => !succeeded.has(node.name));
}

/** Only a node's own replacement has room for its pods, so no other spare node lets it go, unless the pool is over `max`. */
export function spareFor({ name }: PlanNode, spare: number, state: PoolState, sorted: Triage): number {
  if (sorted.keep.some(({ available, replaces }) => available && replaces?.includes(name))) return 1;
  return sorted.keep.length + withoutSuccessor(sorted).length > state.desired ? spare : Math.min(0, spare);
}

const LIKENESS = [LABELS.arch, LABELS.accelerator, LABELS.capacityType, LABELS.provider, LABELS.zone] as const;

/** The offerings that could take over the node's pods, most like it first. If none is as large, the largest come first. */
export function likeForLike({ usage, labels }: PlanNode, candidates: Market['candidates']): Market['candidates'] {
  type Offered = Market['candidates'][number];
  const covers = (offered: Offered) =>
    Math.min(
      1,
      ...(['cpu', 'memory', 'gpus'] as const).map((key) => (usage[key] ? offered.usage[key] / usage[key] : 1)),
    );
  const differs = (key: keyof typeof labels) => (offered: Offered) => offered.labels[key] !== labels[key];
  const large = candidates.filter((offered) => covers(offered) === 1);
  return (large.length > 0 ? large : candidates).toSorted(
    byRanks((offered) => -covers(offered), ...LIKENESS.map(differs), differs(LABELS.instanceType)),
  );
}

/** Orders that `max`, the limits or the market no longer allow are dropped, and the autoscaler plans again. */
export function planOrders(
  state: PoolState,
  sorted: Triage,
  caution: Caution,
  before: readonly Launch[],
  most: number,
): { launches: Launch[]; postponed: Order[] } {
  const { scaling, market, policy } = state;
  const launches = [...before];
  const postponed: Order[] = [];
  if (!scaling?.orders.length || caution.hold) return { launches, postponed };

  const onOffer = new Map(market.candidates.map((candidate) => [placementKey(candidate.offering), candidate]));
  const room = caution.oneAtATime ? 1 - onTrial(sorted) : most;
  let unanswered = sorted.keep.some((node) => !node.joined && !node.accepted);
  let allowances = before.reduce((left, { candidate }) => spend(left, candidate.usage), [...state.allowances]);
  let size = state.desired;
  for (const order of scaling.orders) {
    const candidate = onOffer.get(placementKey(order.candidate.offering));
    const max = scaling.max + (order.replaces.length > 0 ? policy.maxSurge : 0);
    if (!candidate || size >= max || !withinLimits(allowances, candidate.usage)) continue;
    if (launches.length >= room || (candidate.untried && unanswered)) postponed.push(order);
    else launches.push({ candidate, order });
    // One launch finds out whether an offering is back, before the rest are committed to it.
    unanswered ||= candidate.untried === true;
    allowances = spend(allowances, candidate.usage);
    size += 1;
  }
  return { launches, postponed };
}
