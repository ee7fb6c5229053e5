// Says why no pool can help a pod.
import { formatBytes } from '../../model/quantity.js';
import { describePassedLimit } from '../limits.js';
import { free, reachesVolumes, room } from '../scheduling/host.js';
import { holds } from '../scheduling/rules.js';
import { ATTACH, PORT, type Shape } from '../scheduling/shape.js';
import type { Simulation } from '../scheduling/simulation.js';
import { hasWantedLabels, repellingTaint } from '../selectors.js';
import type { Offer, Shop } from './offers.js';
import type { ScalingPool } from './types.js';

const RULES = { avoid: 'pod anti-affinity', join: 'pod affinity', spread: 'topology spread' };
const MOST_POOLS = 5;

export function whyUnhelped(shape: Shape, pools: readonly ScalingPool[], shop: Shop, simulation: Simulation): string {
  const verdicts = pools.map((pool) => ({ pool, ...verdict(shape, pool, shop, simulation) }));
  const shown = verdicts.sort((a, b) => b.nearness - a.nearness).slice(0, MOST_POOLS);
  const rest = pools.length > MOST_POOLS ? [`and ${pools.length - MOST_POOLS} more pools`] : [];
  return [...shown.map(({ pool, why }) => `pool ${pool.name}: ${why}`), ...rest].join('; ');
}

/** The offers pass one filter after another, and the one that leaves none is the reason. */
function verdict(shape: Shape, pool: ScalingPool, shop: Shop, simulation: Simulation) {
  if (pool.closed) return { nearness: 1.5, why: pool.closed.message };
  const rules = simulation.rulesOf(shape);
  const suiting = shop.suiting(shape);
  const filters: [passes: (offer: Offer) => boolean, why: (offers: readonly Offer[], first: Offer) => string][] = [
    [({ blank }) => hasWantedLabels(blank, shape), () => 'no offering has the labels that the pod selects'],
    [
      ({ blank }) => !repellingTaint(blank, shape),
      (_, { blank }) => `the pod does not tolerate the taint ${repellingTaint(blank, shape)?.key}`,
    ],
    [({ blank }) => reachesVolumes(blank, shape), () => "no offering is where the pod's volumes are"],
    [
      (offer) => suiting.has(offer),
      (_, { unusual }) => `the pod must select on ${unusual.join(' and ')}, or the Fleet's constraints must list it`,
    ],
    [({ blank }) => room(blank, shape) > 0, (offers) => shortage(shape, offers)],
    [
      ({ blank }) => rules.every((rule) => holds(rule, blank)),
      (_, { blank }) => {
        const broken = rules.find((rule) => !holds(rule, blank));
        return `no new node would satisfy ${broken && RULES[broken.kind]} over ${broken?.tally.key}`;
      },
    ],
    [(offer) => shop.affords(offer), (_, cheapest) => limitOf(cheapest, shop)],
  ];

  let offers = shop.offers.filter((offer) => offer.pool === pool);
  for (const [nearness, [passes, why]] of filters.entries()) {
    const [first] = offers;
    const passing = offers.filter(passes);
    if (first && passing.length === 0) return { nearness, why: why(offers, first) };
    offers = passing;
  }
  return { nearness: filters.length, why: 'no set of new nodes was found that satisfies its rules about other pods' };
}

function shortage({ needs }: Shape, offers: readonly Offer[]): string {
  for (const [name, amount] of needs) {
    const most = offers.reduce((largest, { blank }) => Math.max(largest, free(blank, name)), 0);
    if (most >= amount) continue;
    if (name.startsWith(PORT)) return `a DaemonSet takes ${name}`;
    if (name.startsWith(ATTACH)) return `the pod needs ${amount} ${name}, and no offering has more than ${most}`;
    return `the pod requests ${format(name, amount)} of ${name}, and no offering has more than ${format(name, most)} free`;
  }
  return 'no offering has all that the pod requests at once';
}

function format(name: string, amount: number): string {
  if (name === 'cpu') return `${amount}m`;
  return /^(memory|ephemeral-storage|hugepages-)/.test(name) ? formatBytes(amount) : String(amount);
}

function limitOf({ pool, candidate }: Offer, shop: Shop): string {
  if (shop.nodesLeft(pool) < 1) return `autoscaling.max is ${pool.policy.max}`;
  return describePassedLimit(pool.allowances, candidate.usage) ?? 'its limits are spent on nodes for other pods';
}
