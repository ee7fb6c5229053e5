import { getOrCreate } from '../../model/collections.js';
import type { Order, Recommendation } from '../pool/types.js';
import { type Host, workloadOf } from '../scheduling/host.js';
import { seatSurely } from '../scheduling/seating.js';
import type { Work } from '../work.js';
import { Allocatables } from './allocatable.js';
import { TopUps } from './batch.js';
import { Calm } from './calm.js';
import { Futility } from './futility.js';
import { openShop, type Shop } from './offers.js';
import type { Bought } from './purchase.js';
import type { Member, Survey } from './survey.js';
import type { Notice, ScalingPool } from './types.js';

/** What the autoscaler remembers from one plan to the next. */
export class Memory {
  readonly allocatables = new Allocatables();
  readonly futility = new Futility();
  readonly calm = new Calm();
  readonly topUps = new TopUps();
}

/** One plan in the making: the model that its steps work on, and what they have decided. */
export class Round {
  readonly survey: Survey;
  readonly pools: readonly ScalingPool[];
  readonly memory: Memory;
  readonly recommendations = new Map<string, Recommendation>();
  readonly notices: Notice[] = [];
  /** Hosts that pods are waiting for, or that others' pods are to move to. */
  readonly expecting = new Set<Host>();
  /** Nodes that are kept for `spareNodes`. */
  readonly spares = new Set<Member>();
  recheckAt: number | undefined;
  readonly #taken = new Set<Order>();
  #shop: Shop | undefined;

  constructor(survey: Survey, pools: readonly ScalingPool[], memory: Memory) {
    this.survey = survey;
    this.pools = pools;
    this.memory = memory;
  }

  /** Most plans buy nothing, so the offers are not modelled until they are needed. */
  *shop(): Work<Shop> {
    return (this.#shop ??= yield* openShop(this.pools, this.survey, this.memory.allocatables));
  }

  recommendationFor({ name }: ScalingPool): Recommendation {
    return getOrCreate(this.recommendations, name, () => ({ orders: [], releases: new Map(), recalls: new Set() }));
  }

  order(
    { offer, host }: Bought,
    why: Pick<Order, 'reason' | 'detail' | 'batch'>,
    replaces: readonly string[] = [],
  ): void {
    const boughtFor = Object.fromEntries([...workloadOf(host)].map(([{ id }, count]) => [id, count]));
    this.recommendationFor(offer.pool).orders.push({ candidate: offer.candidate, boughtFor, replaces, ...why });
  }

  /** The orders that have been made since the last call, by pool. */
  takeOrders(): [pool: string, orders: Order[]][] {
    return [...this.recommendations].map(([pool, { orders }]) => [
      pool,
      orders.filter((order) => !this.#taken.has(order) && this.#taken.add(order)),
    ]);
  }

  recheck(at: number | undefined): void {
    if (at !== undefined && at > this.survey.now && at < (this.recheckAt ?? Infinity)) this.recheckAt = at;
  }

  /** Closes the host and takes its pods off. It stays a topology domain, as a cordoned node does. */
  evacuate(host: Host) {
    const { simulation } = this.survey;
    const pods = workloadOf(host);
    simulation.setOpen(host, false);
    for (const [shape, count] of pods) simulation.put(shape, host, -count);
    return pods;
  }

  /** Moves the host's pods to the given hosts if they surely fit there, and returns those that took them. */
  *vacate(host: Host, others: readonly Host[]): Work<Host[] | undefined> {
    const { simulation } = this.survey;
    const undo = simulation.checkpoint();
    const receivers = yield* seatSurely(simulation, this.evacuate(host), others);
    if (!receivers) undo();
    for (const receiver of receivers ?? []) this.expecting.add(receiver);
    return receivers;
  }
}
