// States a purchase as a packing problem.
import { byRanks, getOrCreate } from '../../model/collections.js';
import type { Bin, Item, PackingProblem } from '../packing/types.js';
import { free, HOSTNAME } from '../scheduling/host.js';
import { ceiling, type Rule } from '../scheduling/rules.js';
import type { Shape } from '../scheduling/shape.js';
import type { Simulation } from '../scheduling/simulation.js';
import type { Tally } from '../scheduling/tally.js';
import type { Work } from '../work.js';
import { LEAST_BURST } from './batch.js';
import type { Offer, Shop } from './offers.js';
import { isAbout, isAt, type Lot } from './sites.js';

export type PodItem = Item & { shape: Shape };
export type OfferBin = Bin & { offer: Offer };

export function* packingProblem(
  simulation: Simulation,
  lots: readonly Lot[],
  shop: Shop,
  offers: readonly Offer[],
): Work<PackingProblem<PodItem, OfferBin>> {
  const dimensions = [...new Set(lots.flatMap(({ shape }) => shape.needs.map(([name]) => name)))];
  const nodeRules = (shape: Shape) => simulation.rulesOf(shape).filter(isAbout(HOSTNAME));
  const counters = new Map<Tally, number>();
  for (const { shape } of lots)
    for (const { tally } of nodeRules(shape)) getOrCreate(counters, tally, () => counters.size);

  const groups = new Map<string, { index: number; site: Lot['site']; suiting: ReadonlySet<Offer> }>();
  const items: PodItem[] = [];
  for (const { shape, count, site } of lots) {
    const rules = nodeRules(shape);
    const group = getOrCreate(groups, shape.placement + site.join(), () => ({
      index: groups.size,
      site,
      suiting: shop.suiting(shape),
    }));
    const needs = new Map(shape.needs);
    items.push({
      shape,
      count: Math.min(count, ...rules.map(mostOnNewNodes)),
      size: dimensions.map((name) => needs.get(name) ?? 0),
      group: group.index,
      ceilings: rules.flatMap((rule) => {
        const most = rule.kind === 'spread' ? ceiling(rule) : rule.kind === 'avoid' ? 0 : Infinity;
        return most < Infinity ? [[counters.get(rule.tally) ?? 0, most] as const] : [];
      }),
      counters: simulation.countedIn(shape).flatMap((tally) => counters.get(tally) ?? []),
    });
    yield;
  }

  const bins: OfferBin[] = [];
  const allGroups = [...groups.values()];
  for (const offer of offers) {
    const { price, draws, blank } = offer;
    const admits = allGroups.map(({ suiting, site }) => suiting.has(offer) && isAt(blank, site));
    const capacity = () => dimensions.map((name) => Math.max(0, free(blank, name)));
    if (admits.includes(true)) bins.push({ offer, price, draws, admits, capacity: capacity() });
    yield;
  }
  const packable = items.filter(({ count }) => count > 0);
  const waste = wastePerNode(packable, bins, dimensions.indexOf('cpu'));
  for (const bin of bins) bin.price += waste;
  return { items: packable, bins, quotas: shop.quotas };
}

/**
 * The scheduler will not find the packer's exact fit for pods of several sizes, and leaves about a pod's room unused on
 * each node. Charging each node the price of the median pod favours fewer, larger ones. Large pods go few to a node, where
 * the fit is easy to find, so the charge is one CPU's price at most.
 */
function wastePerNode(items: readonly Item[], bins: readonly Bin[], cpu: number): number {
  const pods = items.reduce((sum, { count }) => sum + count, 0);
  const [first] = items;
  if (!first || items.length === 1 || pods < LEAST_BURST) return 0;
  const rates = first.size.map((_, index) =>
    bins.reduce((low, { price, capacity }) => Math.min(low, price / (capacity[index] ?? 0)), Infinity),
  );
  const priced = items
    .map(({ size, count }) => ({
      count,
      price: Math.max(...size.map((amount, index) => amount && amount * (rates[index] ?? 0))),
    }))
    .sort(byRanks(({ price }) => price));
  let passed = 0;
  const median = priced.find(({ count }) => (passed += count) >= pods / 2)?.price ?? 0;
  return Number.isFinite(median) ? Math.min(median, 1000 * (rates[cpu] ?? 0)) : 0;
}

/** A pod that must share a node with others can open a node only as the first of its kind. The rest then join it. */
function mostOnNewNodes(rule: Rule): number {
  if (rule.kind !== 'join') return Infinity;
  return Number(rule.founds && rule.tally.isEmpty);
}
