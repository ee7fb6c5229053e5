import type { NodePool } from '../crds/nodepool.js';
import { type Allowance, NO_USAGE, totalUsage, type Usage, usageOfNode, usageOfOffering } from '../planning/limits.js';
import type { FleetView } from './fleet-view.js';
import type { State } from './state.js';
import type { Stray } from './strays.js';

export type Spending = { pool: string; usage: Usage }[];

/** All that counts against a Fleet's limits: every FleetNode, those being created, and stray machines of its pools. */
export function spendingOf(
  { cluster, ledger }: State,
  { fleet, pricing }: FleetView,
  strays: readonly Stray[],
): Spending {
  const { name } = fleet.metadata;
  const stored = cluster.fleetNodes.byIndex('fleet', name).map(({ spec }) => spec);
  const reserved = ledger
    .reservations(name)
    .flatMap(([fleetNode, spec]) => (cluster.fleetNodes.get(fleetNode) ? [] : [spec]));
  return [
    ...[...stored, ...reserved].map((spec) => ({ pool: spec.pool, usage: usageOfNode(spec, pricing) })),
    ...strays.flatMap(({ pool, offering }) =>
      pool === undefined
        ? []
        : [{ pool, usage: offering ? usageOfOffering(offering, pricing) : { ...NO_USAGE, nodes: 1 } }],
    ),
  ];
}

export function fleetAllowance({ fleet }: FleetView, spending: Spending): Allowance {
  return {
    owner: `Fleet ${fleet.metadata.name}`,
    limits: fleet.spec.limits ?? {},
    used: totalUsage(spending.map(({ usage }) => usage)),
  };
}

export function poolAllowance({ metadata, spec }: NodePool, spending: Spending): Allowance {
  const used = totalUsage(spending.filter(({ pool }) => pool === metadata.name).map(({ usage }) => usage));
  return { owner: `NodePool ${metadata.name}`, limits: spec.limits ?? {}, used };
}
