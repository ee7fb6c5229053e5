// Settles the rules that span nodes before packing, by giving each pod its zone, or whatever else its rules are about.
import { byRanks, getOrCreate } from '../../model/collections.js';
import { type Host, HOSTNAME, room } from '../scheduling/host.js';
import { holds, type Rule } from '../scheduling/rules.js';
import type { Demand, Shape } from '../scheduling/shape.js';
import type { Simulation } from '../scheduling/simulation.js';
import type { Work } from '../work.js';
import { hostFrom, type Offer } from './offers.js';

/** Pods of one shape that are to go on new nodes with these labels. */
export interface Lot {
  shape: Shape;
  count: number;
  site: (readonly [key: string, value: string | undefined])[];
}

export const isAbout = (key: string) => (rule: Rule) => rule.tally.key === key;
export const isAt = ({ labels }: Host, site: Lot['site']) => site.every(([key, value]) => labels[key] === value);

/** Leaves the simulation as it found it. Pods that an existing host takes once others have a site get no lot. */
export function* assignSites(
  simulation: Simulation,
  demand: Demand,
  hosts: readonly Host[],
  offersFor: (shape: Shape) => readonly Offer[],
): Work<Lot[]> {
  const undo = simulation.checkpoint();
  const lots: Lot[] = [];
  const standIns = new Map<Offer, Host>();
  for (const [shape, count] of demand) {
    const rules = simulation.rulesOf(shape).filter((rule) => !isAbout(HOSTNAME)(rule));
    if (rules.length === 0) {
      lots.push({ shape, count, site: [] });
      continue;
    }
    const sites = sitesFor(shape, count, rules, offersFor(shape));
    const roomy = hosts.filter((host) => host.open && room(host, shape) > 0);
    for (let left = count; left > 0; left--) {
      yield;
      if (left < count && roomy.some((host) => simulation.seat(shape, host, 1))) continue;
      const chosen = sites.find(({ offer }) => rules.every((rule) => holds(rule, offer.blank)));
      if (!chosen) break;
      const standIn = getOrCreate(standIns, chosen.offer, () => hostFrom(chosen.offer, simulation.freshName()));
      if (!simulation.hosts.has(standIn)) simulation.add(standIn);
      simulation.put(shape, standIn, 1);
      if (chosen.lot.count++ === 0) lots.push(chosen.lot);
    }
  }
  undo();
  return lots;
}

/** A new spread domain starts at zero and holds all others back, so those that exist come first, and then the cheapest. */
function sitesFor(shape: Shape, count: number, rules: readonly Rule[], offers: readonly Offer[]) {
  const keys = [...new Set(rules.map(({ tally }) => tally.key))];
  const sites = new Map<string, { offer: Offer; each: number }>();
  for (const offer of offers) {
    const each = offer.price / Math.min(count, room(offer.blank, shape));
    const id = keys.length === 1 ? String(offer.blank.labels[keys[0] ?? '']) : JSON.stringify(siteOf(offer, keys));
    if (each < (sites.get(id)?.each ?? Infinity)) sites.set(id, { offer, each });
  }
  return [...sites.values()]
    .sort(
      byRanks(
        ({ offer }) => rules.some(({ kind, tally }) => kind === 'spread' && !tally.hasDomainOf(offer.blank)),
        ({ each }) => each,
      ),
    )
    .map(({ offer }) => ({ offer, lot: { shape, count: 0, site: siteOf(offer, keys) } satisfies Lot }));
}

const siteOf = ({ blank }: Offer, keys: readonly string[]) => keys.map((key) => [key, blank.labels[key]] as const);
