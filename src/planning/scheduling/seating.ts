// Two ways to put pods on hosts: tightly, to see what can fit, and as the scheduler would, to see what will.
import { byRanks } from '../../model/collections.js';
import { GIB } from '../../model/quantity.js';
import type { Work } from '../work.js';
import { fullness, type Host, room } from './host.js';
import { addDemand, type Demand, type Shape } from './shape.js';
import type { Simulation } from './simulation.js';

/** Clouds charge about as much for a CPU as for this much memory. */
const MEMORY_PER_CPU = 8 * GIB;

const bulk = ({ spec: { requests } }: Shape) => (requests.cpu ?? 0) / 1000 + (requests.memory ?? 0) / MEMORY_PER_CPU;

/** Takes the pods that it seats out of `demand`. Hosts are filled in their order, the hardest pods first. */
export function* seatTightly(simulation: Simulation, demand: Demand, hosts: readonly Host[]): Work<void> {
  let shapes = [...demand.keys()].sort(
    byRanks(
      ({ spec }) => -(spec.priority ?? 0),
      (shape) => -shape.needs.length - shape.reach.length,
      (shape) => -bulk(shape),
    ),
  );
  // A pod that is tied to others may fit once they have been seated.
  for (let seatedAny = true; seatedAny;) {
    seatedAny = false;
    for (const shape of shapes) {
      if (seatOn(simulation, demand, shape, hosts)) seatedAny = true;
      yield;
    }
    shapes = shapes.filter((shape) => demand.has(shape) && simulation.rulesOf(shape).length > 0);
  }
}

function seatOn(simulation: Simulation, demand: Demand, shape: Shape, hosts: readonly Host[]): boolean {
  const wanted = demand.get(shape) ?? 0;
  let left = wanted;
  for (let roomy = hosts, before = Infinity; left > 0 && left < before;) {
    before = left;
    const next: Host[] = [];
    for (const host of roomy) {
      if (!host.open || room(host, shape) === 0) continue;
      left -= simulation.seat(shape, host, left);
      if (left === 0) break;
      next.push(host);
    }
    roomy = next;
  }
  addDemand(demand, shape, left - wanted);
  return left < wanted;
}

/** Seats the pods one by one, each on the emptiest host that takes it. Returns the hosts used, unless a pod finds none. */
function* seatLoosely(
  simulation: Simulation,
  pods: Iterable<[Shape, number]>,
  hosts: readonly Host[],
): Work<Host[] | undefined> {
  const used: Host[] = [];
  for (const [shape, count] of pods) {
    for (let seated = 0; seated < count; seated++) {
      let best: { host: Host; level: number } | undefined;
      for (const host of hosts) {
        const level = fullness(host, shape);
        if (level < (best?.level ?? Infinity) && simulation.fits(shape, host)) best = { host, level };
      }
      if (!best) return undefined;
      simulation.put(shape, best.host, 1);
      used.push(best.host);
      yield;
    }
  }
  return used;
}

/**
 * Evicted pods come back in any order and the scheduler does not pack, so the largest must find room whether they come
 * first or last. If they do, they stay seated, and the hosts that took them are returned.
 */
export function* seatSurely(simulation: Simulation, demand: Demand, hosts: readonly Host[]): Work<Host[] | undefined> {
  const largestFirst = [...demand].sort(byRanks(([shape]) => -bulk(shape)));
  const undo = simulation.checkpoint();
  let used = yield* seatLoosely(simulation, largestFirst, hosts);
  if (used && demand.size > 1) {
    undo();
    used = yield* seatLoosely(simulation, largestFirst.toReversed(), hosts);
  }
  if (!used) undo();
  return used;
}
