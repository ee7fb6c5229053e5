import type { FleetNode } from '../../crds/fleetnode.js';
import type { NodePool } from '../../crds/nodepool.js';
import { firstFew, type Problem } from '../../model/problem.js';
import { kstatus, pausedCondition, summarise, unless } from '../../planning/conditions.js';
import { unknownValues } from '../../planning/constraints.js';
import { type FleetView, priceProblem } from '../../state/fleet-view.js';
import { READING_CLOUD, unknownValueProblem } from '../../state/market.js';
import { clusterStatuses } from './clusters.js';

/** A Fleet is Ready when it can be bought from. It never waits for its pools, which tools apply after it. */
export function fleetStatus(
  view: FleetView,
  pools: readonly NodePool[],
  fleetNodes: readonly FleetNode[],
  strays: Problem | undefined,
  noAutoPool: Problem | undefined,
) {
  const { metadata, spec } = view.fleet;
  const { conditions: nodeConditions, ...summary } = summarise(fleetNodes, view.pricing);
  const unknown = unknownValueProblem(view.onOffer ? unknownValues(spec.constraints, view.onOffer) : []);
  const waiting = metadata.deletionTimestamp ? stillInUse(pools, fleetNodes) : (cannotBuy(view, unknown) ?? noAutoPool);
  const sum = (member: 'desired' | 'upToDate') =>
    pools.reduce((total, { status }) => total + (status?.[member] ?? 0), 0);
  return {
    ...summary,
    pools: pools.length,
    clusters: clusterStatuses(view, Date.now()),
    desired: sum('desired'),
    upToDate: sum('upToDate'),
    conditions: [
      ...kstatus(waiting, { reason: 'Ready', message: '' }, spec.paused),
      unless('ConstraintsMatch', unknown, { reason: 'ValuesKnown', message: '' }),
      unless('Priced', priceProblem(view), { reason: 'PricesCurrent', message: '' }),
      unless('MachinesAccounted', strays, { reason: 'NoStrayMachines', message: '' }),
      pausedCondition(spec.paused ? `Fleet ${metadata.name}` : undefined),
      ...nodeConditions,
    ],
  };
}

function stillInUse(pools: readonly NodePool[], fleetNodes: readonly FleetNode[]): Problem {
  const [kind, users] = pools.length > 0 ? ['NodePool', pools] : ['FleetNode', fleetNodes];
  const names = firstFew(users.map(({ metadata }) => metadata.name));
  return {
    reason: 'WaitingForPools',
    message: `deleting a Fleet deletes nothing else: waiting for ${kind} ${names} to be deleted`,
  };
}

function cannotBuy({ clouds, permitted }: FleetView, unknown: Problem | undefined): Problem | undefined {
  const enabled = clouds.filter((cloud) => cloud.enabled);
  const problems = enabled.flatMap(({ problem }) => problem ?? []);
  const worst = problems.find(({ stalled }) => stalled) ?? problems[0];
  if (worst) return { ...worst, message: problems.map(({ message }) => message).join('; ') };
  const loading = enabled.find((cloud) => cloud.loading);
  if (loading) return { reason: READING_CLOUD, message: `reading ${loading.provider}` };
  if (enabled.length === 0 || permitted.length > 0) return undefined;
  return unknown ?? { reason: 'NoOffering', message: 'no offering meets all the constraints together', stalled: true };
}
