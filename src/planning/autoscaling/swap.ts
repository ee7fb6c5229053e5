// Under `aggressive`, buys cheaper nodes for the pods of one or several others. Scale-down then removes those.
import { byRanks, groupBy } from '../../model/collections.js';
import { HOUR } from '../../model/duration.js';
import { firstFew } from '../../model/problem.js';
import { formatMoney } from '../../model/quantity.js';
import { FULL_EFFORT } from '../packing/pack.js';
import { free, type Host } from '../scheduling/host.js';
import { addDemand, type Demand } from '../scheduling/shape.js';
import type { Work } from '../work.js';
import type { Offer, Shop } from './offers.js';
import { Purchase } from './purchase.js';
import type { Round } from './round.js';
import { isRemovable, mayRepack } from './scale-down.js';
import type { Member } from './survey.js';
import type { ScalingPool } from './types.js';

const MOST_ALONE = 20;
const TOGETHER = [2, 3, 4, 6, 8, 12];
const EFFORT = FULL_EFFORT / 100;
/** Prices move without a change in the cluster. */
const LOOK_AGAIN_MS = HOUR;

interface Swap {
  old: readonly Member[];
  purchase: Purchase;
  before: number;
  after: number;
}

/**
 * A Fleet makes one swap at a time, and only while nothing else in its autoscaled pools moves. Hosts that a coming
 * removal involves are left out, since that saves money without a launch.
 */
export function* swapForCheaper(round: Round, involved: ReadonlySet<Host>): Work<void> {
  const byPool = groupBy(round.survey.members, ({ pool }) => pool);
  for (const pools of groupBy(round.pools, ({ fleet }) => fleet).values()) {
    if (!pools.some(({ policy }) => policy.aggressive)) continue;
    round.recheck(round.survey.now + LOOK_AGAIN_MS);
    if (!pools.every((pool) => isStill(round, pool, byPool.get(pool) ?? []))) continue;
    const steady = pools.flatMap((pool) => steadyNodes(round, pool, byPool.get(pool) ?? []));
    const candidates = steady.filter(({ host }) => !involved.has(host));
    if (candidates.length === 0) continue;

    const shop = yield* round.shop();
    const offers = shop.offers.filter(({ pool }) => pools.includes(pool) && !pool.repackGate);
    let best: Swap | undefined;
    for (const old of groupsToTry(candidates, offers)) {
      const swap = yield* trySwap(round, old, pools, shop, offers);
      if (swap && isDue(round, swap) && swap.before - swap.after > (best ? best.before - best.after : 0)) best = swap;
    }
    if (best) order(round, best);
  }
}

function isStill(round: Round, pool: ScalingPool, members: readonly Member[]): boolean {
  const { orders, releases, recalls } = round.recommendationFor(pool);
  return (
    orders.length + releases.size + recalls.size === 0 &&
    members.every(({ starting, machine }) => !starting && machine.drainingSince === undefined)
  );
}

function isDue(round: Round, { old }: Swap): boolean {
  const { now } = round.survey;
  const dueAt = Math.max(
    ...old.map(({ machine, pool }) => (pool ? round.memory.calm.swapAt(machine, pool, now) : now)),
  );
  round.recheck(dueAt);
  return dueAt <= now;
}

function steadyNodes(round: Round, pool: ScalingPool, members: readonly Member[]): Member[] {
  if (pool.frozen || !mayRepack(round, pool, members)) return [];
  const { now } = round.survey;
  return members.filter((member) => {
    const { host, machine } = member;
    if (!host.open || round.expecting.has(host) || !Number.isFinite(machine.price)) return false;
    const steadyAt = round.memory.calm.steadyAt(machine, pool, now);
    round.recheck(steadyAt);
    return steadyAt <= now;
  });
}

/** The nodes that cost most above what their pods are worth, each alone and then the worst few together. */
function groupsToTry(candidates: readonly Member[], offers: readonly Offer[]): Member[][] {
  const cheapest = (name: string) =>
    offers.reduce((low, { price, blank }) => Math.min(low, price / Math.max(1, free(blank, name))), Infinity);
  const rates = ['cpu', 'memory'].map((name) => [name, cheapest(name)] as const);
  const wasteful = candidates
    .map((member) => {
      const worth = Math.max(...rates.map(([name, rate]) => rate * (member.host.used[name] ?? 0)));
      return { member, use: worth / member.machine.price };
    })
    .sort(
      byRanks(
        ({ use }) => use,
        ({ member }) => member.machine.name,
      ),
    );
  const worst: Member[] = [];
  for (const { member } of wasteful) {
    if (worst.length === MOST_ALONE) break;
    if (member.pool && isRemovable(member, member.pool) && !member.machine.inspect().budget) worst.push(member);
  }
  const sizes = new Set(TOGETHER.map((size) => Math.min(size, worst.length)).filter((size) => size > 1));
  return [...worst.map((member) => [member]), ...[...sizes].map((size) => worst.slice(0, size))];
}

/** The new nodes must hold all the pods by themselves: room elsewhere may be gone by the time that they have booted. */
function* trySwap(
  round: Round,
  old: readonly Member[],
  pools: readonly ScalingPool[],
  shop: Shop,
  offers: readonly Offer[],
): Work<Swap | undefined> {
  const { simulation } = round.survey;
  const undo = simulation.checkpoint();
  const demand: Demand = new Map();
  for (const { host } of old) for (const [shape, count] of round.evacuate(host)) addDemand(demand, shape, count);
  const sizeWithout = (pool: ScalingPool) => pool.size - old.filter((member) => member.pool === pool).length;
  for (const pool of pools)
    shop.setNodesLeft(pool, Math.max(0, Math.min(pool.policy.maxSurge, pool.policy.max - sizeWithout(pool))));

  const before = old.reduce((sum, { machine }) => sum + machine.price, 0);
  const most = before * (1 - Math.max(...old.map(({ pool }) => pool?.policy.minSavings ?? 1)));
  // Pods never move to a pool that they would have gone to only for lack of room in their own.
  const weight = Math.max(...old.map(({ pool }) => pool?.policy.weight ?? 0));
  const fitting = offers.filter(({ price, pool }) => price <= most && pool.policy.weight >= weight);
  const purchase = new Purchase(simulation, shop, EFFORT);
  yield* purchase.cover(demand, fitting, []);
  const sizeAfter = (pool: ScalingPool) =>
    sizeWithout(pool) + purchase.bought.filter(({ offer }) => offer.pool === pool).length;
  for (const pool of pools) {
    const filler = sizeAfter(pool) < pool.policy.min && shop.choose(pool, () => true);
    if (filler) purchase.open(filler);
  }
  purchase.cancel();
  undo();

  const after = purchase.bought.reduce((sum, { offer }) => sum + offer.price, 0);
  const whole = demand.size === 0 && pools.every((pool) => sizeAfter(pool) >= Math.min(pool.size, pool.policy.min));
  return whole && after > 0 && after <= most ? { old, purchase, before, after } : undefined;
}

function order(round: Round, { old, purchase, before, after }: Swap): void {
  const machines = old.map(({ machine }) => machine);
  const names = machines.map(({ name }) => name);
  const detail = `to replace ${firstFew(names)} for ${formatMoney(after)} an hour instead of ${formatMoney(before)}`;
  for (const bought of purchase.bought) round.order(bought, { reason: 'Repacked', detail }, names);
  round.memory.calm.noteSwap(machines, round.survey.now);
}
