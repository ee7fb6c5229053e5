// Settles the rules that span nodes before packing, by giving each pod its zone, or whatever else its rules are about.
import { byRanks, getOrCreate, groupBy } from '../../model/collections.js';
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
  const grouped = new Map<readonly Offer[], Map<string, Site[]>>();
  for (const [shape, count] of demand) {
    yield;
    const rules = simulation.rulesOf(shape).filter((rule) => !isAbout(HOSTNAME)(rule));
    if (rules.length === 0) {
      lots.push({ shape, count, site: [] });
      continue;
    }
    const offers = offersFor(shape);
    const keys = [...new Set(rules.map(({ tally }) => tally.key))];
    const byKeys = getOrCreate(grouped, offers, () => new Map<string, Site[]>());
    const sites = ranked(
      shape,
      count,
      rules,
      getOrCreate(byKeys, keys.join(), () => sitesOf(offers, keys)),
    );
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

interface Site {
  site: Lot['site'];
  /** Cheapest first. */
  offers: Offer[];
}

function sitesOf(offers: readonly Offer[], keys: readonly string[]): Site[] {
  const siteOf = (offer: Offer | undefined) => keys.map((key) => [key, offer?.blank.labels[key]] as const);
  const bySite = groupBy(offers, (offer) => JSON.stringify(siteOf(offer)));
  return [...bySite.values()].map((alike) => ({ site: siteOf(alike[0]), offers: alike }));
}

/** A new spread domain starts at zero and holds all others back, so those that exist come first, and then the cheapest. */
function ranked(shape: Shape, count: number, rules: readonly Rule[], sites: readonly Site[]) {
  return sites
    .flatMap(({ site, offers }) => {
      const best = cheapestPerPod(shape, count, offers);
      return best ? [{ ...best, lot: { shape, count: 0, site } satisfies Lot }] : [];
    })
    .sort(
      byRanks(
        ({ offer }) => rules.some(({ kind, tally }) => kind === 'spread' && !tally.hasDomainOf(offer.blank)),
        ({ each }) => each,
      ),
    );
}

function cheapestPerPod(shape: Shape, count: number, offers: readonly Offer[]) {
  let best: { offer: Offer; each: number } | undefined;
  for (const offer of offers) {
    if (best && offer.price / count >= best.each) break;
    const each = offer.price / Math.min(count, room(offer.blank, shape));
    if (each < (best?.each ?? Infinity)) best = { offer, each };
  }
  return best;
}
