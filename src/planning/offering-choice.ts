import { CONSTRAINT_KEYS, type Constraints } from '../crds/fields.js';
import { LABELS } from '../crds/names.js';
import type { Template } from '../crds/template.js';
import { byRanks } from '../model/collections.js';
import { type Offering, placementKey } from '../model/offering.js';
import { GIB, parseQuantity } from '../model/quantity.js';
import { labelsOfOffering, lists, type MachineLabels, violatedKey } from './constraints.js';
import { type Usage, usageOfOffering } from './limits.js';
import type { Pricing } from './pricing.js';

export interface Candidate {
  offering: Offering;
  labels: MachineLabels;
  usage: Usage;
}

const LEAST_UNNAMED_MEMORY = 2 * GIB;

export const cheapestFirst = byRanks<Candidate>(
  ({ usage }) => usage.hourlyCost,
  // Among offerings without a price, the smallest is the best guess.
  ({ usage }) => (Number.isFinite(usage.hourlyCost) ? 0 : usage.gpus * 1e6 + usage.cpu * 8 + usage.memory / GIB),
  ({ usage }) => -usage.cpu,
  ({ usage }) => -usage.memory,
  ({ offering }) => placementKey(offering),
);

/** All that a Fleet permits, cheapest first. */
export function permittedByFleet(
  offerings: readonly Offering[],
  constraints: Constraints | undefined,
  pricing: Pricing,
): Candidate[] {
  return offerings
    .map((offering) => ({ offering, labels: labelsOfOffering(offering), usage: usageOfOffering(offering, pricing) }))
    .filter(({ labels }) => violatedKey(labels, constraints) === undefined)
    .sort(cheapestFirst);
}

/** Those of a Fleet's candidates that a pool with this template may buy, in the same order. */
export function fittingTemplate(
  permitted: readonly Candidate[],
  fleet: Constraints = {},
  template: Template = {},
): Candidate[] {
  const constraints = withDefaults(fleet, template.constraints ?? {});
  const manifests = [fleet, constraints];
  return permitted.filter((candidate) => {
    const { offering, labels } = candidate;
    if (template.providers && !template.providers.includes(offering.provider)) return false;
    if (violatedKey(labels, constraints) || sizeShortfall(offering, template)) return false;
    const otherMaker = template.resources?.gpus && offering.accelerator?.maker !== 'nvidia';
    if (otherMaker && !isNamed(candidate, LABELS.accelerator, manifests)) return false;
    return isCapableOrNamed(candidate, manifests);
  });
}

/** The first of a template's demands that leaves none of a Fleet's candidates. */
export function whyNothingFits(
  permitted: readonly Candidate[],
  fleet: Constraints = {},
  template: Template = {},
): string {
  const { constraints: stated = {} } = template;
  const narrowed = (candidates: readonly Candidate[], constraints: Constraints) => {
    let left = candidates;
    const emptiedBy = CONSTRAINT_KEYS.find((key) => {
      left = left.filter(({ labels }) => !constraints[key] || lists(constraints[key], labels[key]));
      return left.length === 0;
    });
    return { left, unmet: emptiedBy && `${emptiedBy} ${constraints[emptiedBy]?.join(' or ')}` };
  };
  if (permitted.length === 0) return "the Fleet's constraints permit nothing on this pool's clouds";
  const { left, unmet } = narrowed(permitted, stated);
  if (unmet) return `nothing that the Fleet and the pool's other constraints permit has ${unmet}`;
  const shortfalls = new Set(left.map(({ offering }) => sizeShortfall(offering, template)));
  if (!shortfalls.has(undefined)) return `all that is permitted is too small for ${[...shortfalls].join(' or ')}`;
  const largeEnough = left.filter(({ offering }) => !sizeShortfall(offering, template));
  const byDefault = narrowed(largeEnough, withDefaults(fleet, stated)).unmet;
  return byDefault
    ? `nothing that fits has ${byDefault}, which is the default; name another in the pool's constraints`
    : "all that fits is burstable, under 2 GiB or has a GPU that is not NVIDIA's, and is bought only when a constraint names it";
}

type Manifests = readonly (Constraints | undefined)[];

const isNamed = ({ labels }: Candidate, key: keyof Constraints, manifests: Manifests) =>
  manifests.some((constraints) => lists(constraints?.[key], labels[key]));

/** The lowest list prices belong to types that cannot do a node's work, so those have to be asked for. */
export function isCapableOrNamed(candidate: Candidate, manifests: Manifests): boolean {
  const { memoryBytes, burstable } = candidate.offering;
  if (isNamed(candidate, LABELS.instanceType, manifests)) return true;
  return memoryBytes >= LEAST_UNNAMED_MEMORY && (!burstable || isNamed(candidate, LABELS.family, manifests));
}

function withDefaults(fleet: Constraints, pool: Constraints): Constraints {
  const defaults: Constraints = {};
  if (fleet[LABELS.arch]?.includes('amd64') ?? true) defaults[LABELS.arch] = ['amd64'];
  if (fleet[LABELS.capacityType]?.includes('on-demand') ?? true) defaults[LABELS.capacityType] = ['on-demand'];
  return { ...defaults, ...pool };
}

/** The field of the template that a machine is too small for. A disk that is not given can be ordered in any size. */
export function sizeShortfall(
  machine: Pick<Offering, 'cpu' | 'memoryBytes' | 'gpus' | 'diskBytes'>,
  { resources, disk }: Template,
): string | undefined {
  if (machine.cpu < parseQuantity(resources?.cpu)) return 'resources.cpu';
  if (machine.memoryBytes < parseQuantity(resources?.memory)) return 'resources.memory';
  if (machine.gpus < (resources?.gpus ?? 0)) return 'resources.gpus';
  if ((machine.diskBytes ?? Infinity) < parseQuantity(disk?.size)) return 'disk.size';
  return undefined;
}
