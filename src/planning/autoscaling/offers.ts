// What the autoscaled pools can buy, each offering as the empty node that it would be, and what the limits leave.
import { getOrCreate, groupBy } from '../../model/collections.js';
import { GIB, parseQuantity } from '../../model/quantity.js';
import { LIMITED } from '../limits.js';
import type { Candidate } from '../offering-choice.js';
import { affordable } from '../packing/bins.js';
import { Spread } from '../pool/spread.js';
import { type Host, HOSTNAME, load, suits } from '../scheduling/host.js';
import { ATTACH, type Shape } from '../scheduling/shape.js';
import type { Work } from '../work.js';
import type { Allocatables } from './allocatable.js';
import { expectedHost } from './hosts.js';
import type { Survey } from './survey.js';
import type { ScalingPool } from './types.js';

export interface Offer {
  pool: ScalingPool;
  candidate: Candidate;
  /** Finite and above zero. An offering without a price is dearer than any that has one. */
  price: number;
  /** It holds its DaemonSets' pods. */
  blank: Host;
  /** Labels that a pod has to mention for this offer to be considered. */
  unusual: string[];
  /** What it takes from each of the shop's quotas. */
  draws: number[];
}

const LEAST_PRICE = 1e-6;
const UNKNOWN_PRICE_PER_CPU = 1000;

export class Shop {
  /** Cheapest first. */
  readonly offers: readonly Offer[];
  /** What is left of each pool's `max`, and then of each limit. */
  readonly quotas: number[];
  readonly #pools: readonly ScalingPool[];
  readonly #suiting = new Map<string, ReadonlySet<Offer>>();
  readonly #spreads: Map<ScalingPool, Spread>;

  constructor(offers: readonly Offer[], quotas: number[], pools: readonly ScalingPool[], survey: Survey) {
    this.offers = offers;
    this.quotas = quotas;
    this.#pools = pools;
    const staying = survey.members.filter(({ host }) => host.open).map(({ machine }) => machine);
    const byPool = groupBy(staying, ({ pool }) => pool);
    this.#spreads = new Map(pools.map((pool) => [pool, new Spread(pool.policy.spread, byPool.get(pool.name) ?? [])]));
  }

  /** The offers whose labels and taints admit the shape, cheapest first. */
  suiting(shape: Shape): ReadonlySet<Offer> {
    const wanted = ({ unusual, blank }: Offer) =>
      unusual.every((key) => shape.placement.includes(key)) && suits(blank, shape);
    return getOrCreate(this.#suiting, shape.placement, () => new Set(this.offers.filter(wanted)));
  }

  affords(offer: Offer): boolean {
    return affordable(this.quotas, offer) > 0;
  }

  /** A negative count gives back. */
  spend({ draws, pool, candidate }: Offer, count: number): void {
    for (const [index, draw] of draws.entries()) this.quotas[index] = (this.quotas[index] ?? 0) - draw * count;
    this.#spreads.get(pool)?.add(candidate.labels, count);
  }

  /** How many more nodes the pool may take. */
  nodesLeft(pool: ScalingPool): number {
    return this.quotas[this.#pools.indexOf(pool)] ?? 0;
  }

  setNodesLeft(pool: ScalingPool, nodes: number): void {
    this.quotas[this.#pools.indexOf(pool)] = nodes;
  }

  /** The cheapest of the pool's offers that passes the test, in the domains where the pool has fewest nodes. */
  choose(pool: ScalingPool, passes: (offer: Offer) => boolean): Offer | undefined {
    let best: { offer: Offer; crowding: number } | undefined;
    for (const offer of this.offers) {
      if (offer.pool !== pool) continue;
      const crowding = this.#spreads.get(pool)?.crowding(offer.candidate.labels) ?? 0;
      if (crowding < (best?.crowding ?? Infinity) && passes(offer) && this.affords(offer)) best = { offer, crowding };
      if (best?.crowding === 0) break;
    }
    return best?.offer;
  }
}

export function* openShop(pools: readonly ScalingPool[], survey: Survey, allocatables: Allocatables): Work<Shop> {
  const allowances = new Map(pools.flatMap((pool) => pool.allowances).map((each) => [each.owner, each]));
  const limits = [...allowances.values()].flatMap(({ owner, limits: set, used }) =>
    LIMITED.filter((key) => set[key] !== undefined).map((key) => ({
      owner,
      key,
      left: Math.max(0, parseQuantity(set[key]) - used[key]),
    })),
  );

  const offers: Offer[] = [];
  const drivers = new Set<string>();
  for (const pool of pools) {
    const bound = limits.map(({ owner }) => pool.allowances.some((allowance) => allowance.owner === owner));
    for (const candidate of pool.candidates) {
      const blueprint = pool.blueprintOf(candidate);
      if (blueprint.traits.volumes) drivers.add(blueprint.traits.volumes.driver);
      const blank = expectedHost('planned', blueprint, allocatables);
      for (const daemon of survey.daemons) if (suits(blank, daemon)) load(blank, daemon, 1);
      offers.push({
        pool,
        candidate,
        blank,
        price: rankingPrice(candidate),
        unusual: Object.keys(pool.usual).filter((key) => blank.labels[key] !== pool.usual[key]),
        draws: [
          ...pools.map((other) => Number(other === pool)),
          ...limits.map(({ key }, index) => (bound[index] ? candidate.usage[key] : 0)),
        ],
      });
      yield;
    }
  }
  // One cloud's volumes cannot be attached to another's machines.
  for (const { blank } of offers) for (const driver of drivers) blank.allocatable[ATTACH + driver] ??= 0;

  const quotas = [
    ...pools.map(({ policy, size }) => Math.max(0, policy.max - size)),
    ...limits.map(({ left }) => left),
  ];
  offers.sort((a, b) => a.price - b.price);
  return new Shop(offers, quotas, pools, survey);
}

function rankingPrice({ usage: { hourlyCost, cpu, memory, gpus } }: Candidate): number {
  if (Number.isFinite(hourlyCost)) return Math.max(LEAST_PRICE, hourlyCost);
  return UNKNOWN_PRICE_PER_CPU * (cpu + memory / (8 * GIB) + gpus * 32);
}

export function hostFrom({ blank }: Offer, name: string): Host {
  const labels = { ...blank.labels, [HOSTNAME]: name };
  return { ...blank, name, labels, used: { ...blank.used }, pods: new Map(blank.pods) };
}
