import { CONSTRAINT_KEYS, type ConstraintKey, type Constraints } from '../crds/fields.js';
import type { FleetNodeSpec } from '../crds/fleetnode.js';
import { LABELS } from '../crds/names.js';
import { byRanks, least } from '../model/collections.js';
import type { Offering } from '../model/offering.js';

/** What a machine is, as constraints and spread see it. */
export type MachineLabels = Record<ConstraintKey | typeof LABELS.provider, string | undefined>;

export function labelsOfOffering(offering: Offering): MachineLabels {
  return labelsOfNode({ ...offering, instanceFamily: offering.family, accelerator: offering.accelerator?.name });
}

export function labelsOfNode(
  machine: Pick<
    FleetNodeSpec,
    'provider' | 'arch' | 'capacityType' | 'instanceFamily' | 'instanceType' | 'region' | 'zone' | 'accelerator'
  >,
): MachineLabels {
  return {
    [LABELS.provider]: machine.provider,
    [LABELS.arch]: machine.arch,
    [LABELS.capacityType]: machine.capacityType,
    [LABELS.family]: machine.instanceFamily,
    [LABELS.instanceType]: machine.instanceType,
    [LABELS.region]: machine.region,
    [LABELS.zone]: machine.zone,
    [LABELS.accelerator]: machine.accelerator,
  };
}

/** Letter case never tells two of a cloud's names apart. */
export function lists(values: readonly string[] | undefined, value: string | undefined): boolean {
  const wanted = value?.toLowerCase();
  return values?.some((candidate) => candidate.toLowerCase() === wanted) ?? false;
}

export function violatedKey(labels: MachineLabels, constraints: Constraints | undefined): ConstraintKey | undefined {
  return CONSTRAINT_KEYS.find((key) => constraints?.[key] !== undefined && !lists(constraints[key], labels[key]));
}

export interface UnknownValue {
  key: ConstraintKey;
  message: string;
}

/** These are closed lists that the API server has checked. */
const CHECKED_KEYS: ConstraintKey[] = [LABELS.arch, LABELS.capacityType];

/** The values that match nothing in the catalog, each with the nearest that does. */
export function unknownValues(constraints: Constraints | undefined, catalog: readonly MachineLabels[]): UnknownValue[] {
  return CONSTRAINT_KEYS.filter((key) => constraints?.[key] && !CHECKED_KEYS.includes(key)).flatMap((key) => {
    const known = [...new Set(catalog.flatMap((labels) => labels[key] ?? []))];
    const unknown = (constraints?.[key] ?? []).filter((value) => !lists(known, value));
    return unknown.map((value) => {
      const nearest = least(
        known,
        byRanks((candidate) => editDistance(value.toLowerCase(), candidate.toLowerCase()), String),
      );
      return { key, message: `${key} "${value}" matches nothing on offer${nearest ? ` (nearest: ${nearest})` : ''}` };
    });
  });
}

function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let line = 0; line < from.length; line++) {
    const row = [line + 1];
    for (let column = 0; column < to.length; column++) {
      const replace = (above[column] ?? 0) + Number(from[line] !== to[column]);
      row.push(Math.min(replace, (above[column + 1] ?? 0) + 1, (row[column] ?? 0) + 1));
    }
    above = row;
  }
  return above[to.length] ?? 0;
}
