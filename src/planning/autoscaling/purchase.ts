// Buys nodes for pods. The packer proposes, and the scheduling model has the last word on every pod.
import { groupBy } from '../../model/collections.js';
import { pack } from '../packing/pack.js';
import type { Packed } from '../packing/types.js';
import { free, type Host, HOSTNAME, room, suits, workloadOf } from '../scheduling/host.js';
import { holds } from '../scheduling/rules.js';
import { seatTightly } from '../scheduling/seating.js';
import { addDemand, type Demand, type Shape } from '../scheduling/shape.js';
import type { Simulation } from '../scheduling/simulation.js';
import type { Work } from '../work.js';
import { hostFrom, type Offer, type Shop } from './offers.js';
import { type OfferBin, packingProblem, type PodItem } from './problem.js';
import { assignSites, isAbout, isAt } from './sites.js';

/** Pods that are tied to each other can need several rounds: a pod that joins another has no site before that one has. */
const MOST_ROUNDS = 8;

export interface Bought {
  offer: Offer;
  host: Host;
}

export class Purchase {
  readonly bought: Bought[] = [];
  readonly #simulation: Simulation;
  readonly #shop: Shop;
  readonly #effort: number | undefined;
  /** Nodes that got fewer pods than the packer chose them for. */
  readonly #underfilled = new Set<Host>();

  constructor(simulation: Simulation, shop: Shop, effort?: number) {
    this.#simulation = simulation;
    this.#shop = shop;
    this.#effort = effort;
  }

  /** Takes the pods that it finds a place for out of `demand`. `hosts` may take some once others have their nodes. */
  *cover(demand: Demand, offers: readonly Offer[], hosts: readonly Host[]): Work<void> {
    const tiers = [...groupBy(offers, ({ pool }) => pool.policy.weight)].sort(([a], [b]) => b - a);
    for (const [, tier] of tiers) {
      for (let round = 0; round < MOST_ROUNDS && demand.size > 0; round++) {
        const before = podsIn(demand);
        yield* this.#round(demand, tier, hosts);
        if (podsIn(demand) === before) break;
      }
    }
    for (const bought of this.bought) {
      if (!this.#underfilled.has(bought.host) && bought.offer.pool.policy.spread.length === 0) continue;
      this.#refit(bought, workloadOf(bought.host));
      yield;
    }
  }

  open(offer: Offer): Bought {
    const bought = { offer, host: hostFrom(offer, this.#simulation.freshName()) };
    this.#simulation.add(bought.host);
    this.#shop.spend(offer, 1);
    this.bought.push(bought);
    return bought;
  }

  /** Gives back what was spent in the shop. The simulation is the caller's to take back. */
  cancel(): void {
    for (const { offer } of this.bought) this.#shop.spend(offer, -1);
  }

  *#round(demand: Demand, offers: readonly Offer[], others: readonly Host[]): Work<void> {
    const simulation = this.#simulation;
    const hosts = () => [...others, ...this.bought.map(({ host }) => host)];
    const inTier = new Map<ReadonlySet<Offer>, Offer[]>();
    const lots = yield* assignSites(simulation, demand, hosts(), (shape) => {
      const suiting = this.#shop.suiting(shape);
      const usable = inTier.get(suiting) ?? offers.filter((offer) => suiting.has(offer) && this.#shop.affords(offer));
      inTier.set(suiting, usable);
      return usable;
    });
    const packed = yield* pack(yield* packingProblem(simulation, lots, this.#shop, offers), this.#effort);
    yield* this.#seatPacked(packed, demand);
    yield* seatTightly(simulation, demand, hosts());
    for (const shape of demand.keys()) yield* this.#makeRoomBeside(shape, demand);
  }

  /** A spread rule lets each node take only a few pods before the others have caught up, hence the sweeps. */
  *#seatPacked(packed: readonly Packed<PodItem, OfferBin>[], demand: Demand): Work<void> {
    const seatsOn = ({ bin, pattern }: (typeof packed)[number]) => {
      const { host } = this.open(bin.offer);
      return [...pattern].map(([{ shape }, left]) => ({ host, shape, left }));
    };
    const known = this.bought.length;
    let seats: ReturnType<typeof seatsOn> = [];
    for (const each of packed) {
      for (let opened = 0; opened < each.times; opened++) {
        seats.push(...seatsOn(each));
        yield;
      }
    }
    seats.sort((a, b) => this.#simulation.rulesOf(b.shape).length - this.#simulation.rulesOf(a.shape).length);
    for (let moving = true; moving; seats = seats.filter(({ left }) => left > 0)) {
      moving = false;
      for (const seat of seats) {
        const seated = this.#simulation.seat(seat.shape, seat.host, seat.left);
        if (seated === 0) continue;
        seat.left -= seated;
        addDemand(demand, seat.shape, -seated);
        moving = true;
        yield;
      }
    }
    for (const { host } of seats) this.#underfilled.add(host);
    for (const bought of this.bought.splice(known)) {
      if (workloadOf(bought.host).size > 0) this.bought.push(bought);
      else this.#close(bought);
    }
  }

  /** Takes a larger node where pods must share one with a pod that is planned there. */
  *#makeRoomBeside(shape: Shape, demand: Demand): Work<void> {
    const rules = this.#simulation.rulesOf(shape);
    if (!rules.filter(isAbout(HOSTNAME)).some(({ kind }) => kind === 'join')) return;
    for (const bought of this.bought) {
      while (demand.has(shape) && suits(bought.host, shape) && rules.every((rule) => holds(rule, bought.host))) {
        const contents = workloadOf(bought.host);
        addDemand(contents, shape, 1);
        if (room(bought.host, shape) === 0) this.#refit(bought, contents);
        if (this.#simulation.seat(shape, bought.host, 1) === 0) break;
        addDemand(demand, shape, -1);
        yield;
      }
    }
  }

  /** Moves a planned node to the best offer of its pool that has room for `contents` and breaks none of their rules. */
  #refit(bought: Bought, contents: Demand): void {
    const simulation = this.#simulation;
    const shapes = [...contents.keys()];
    const tallies = shapes.flatMap((shape) => [
      ...simulation.rulesOf(shape).map(({ tally }) => tally),
      ...simulation.countedIn(shape),
    ]);
    const keys = [...new Set(tallies.map(({ key }) => key))].filter((key) => key !== HOSTNAME);
    const site = keys.map((key) => [key, bought.host.labels[key]] as const);
    const totals = new Map<string, number>();
    for (const [shape, count] of contents)
      for (const [name, amount] of shape.needs) totals.set(name, (totals.get(name) ?? 0) + amount * count);
    const needs = [...totals];

    this.#shop.spend(bought.offer, -1);
    const offer =
      this.#shop.choose(
        bought.offer.pool,
        (other) =>
          needs.every(([name, amount]) => amount <= free(other.blank, name)) &&
          isAt(other.blank, site) &&
          shapes.every((shape) => this.#shop.suiting(shape).has(other)),
      ) ?? bought.offer;
    this.#shop.spend(offer, 1);
    if (offer === bought.offer) return;

    const host = hostFrom(offer, bought.host.name);
    simulation.remove(bought.host);
    simulation.add(host);
    for (const [shape, count] of workloadOf(bought.host)) simulation.put(shape, host, count);
    Object.assign(bought, { offer, host });
  }

  #close({ offer, host }: Bought): void {
    this.#simulation.remove(host);
    this.#shop.spend(offer, -1);
  }
}

export const podsIn = (demand: Demand) => [...demand.values()].reduce((sum, count) => sum + count, 0);
