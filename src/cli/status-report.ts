// Fleets, pools and nodes as a tree, from their stored statuses.
import type { Fleet } from '../crds/fleet.js';
import type { FleetNode } from '../crds/fleetnode.js';
import type { NodePool } from '../crds/nodepool.js';
import { findCondition, type NodeSummary } from '../crds/status.js';
import { byRanks, groupBy } from '../model/collections.js';
import type { Problem } from '../model/problem.js';
import type { Objects } from '../operator/read-objects.js';
import { phaseOf } from '../planning/conditions.js';
import { table } from './output.js';

const ABSENT = { reason: 'NotFound', message: 'does not exist' };
const UNSEEN = { reason: 'NotObserved', message: 'the operator has not seen this version yet' };

/** A condition that is worth a word even while the object is Ready, and the status at which it is. */
const NOTABLE = {
  Paused: 'True',
  UpToDate: 'False',
  ConstraintsMatch: 'False',
  Priced: 'False',
  MachinesAccounted: 'False',
};

function health(object: Fleet | NodePool | FleetNode | undefined): { ready: boolean; waitingOn?: Problem } {
  if (!object) return { ready: false, waitingOn: ABSENT };
  const ready = findCondition(object, 'Ready');
  if (!ready || object.status?.observedGeneration !== object.metadata.generation)
    return { ready: false, waitingOn: UNSEEN };
  const notable = Object.entries(NOTABLE).map(([type, status]) =>
    object.status?.conditions?.find((one) => one.type === type && one.status === status),
  );
  const waiting = ready.status === 'True' ? notable.find(Boolean) : ready;
  return { ready: ready.status === 'True', waitingOn: waiting && { reason: waiting.reason, message: waiting.message } };
}

function counts({ desired = 0, ready = 0, upToDate = 0, hourlyCost, currency }: NodeSummary = {}) {
  return { desiredNodes: desired, readyNodes: ready, upToDateNodes: upToDate, hourlyCost, currency };
}

function nodeReport(fleetNode: FleetNode) {
  const { provider, instanceType, region, zone, capacityType, hourlyPrice, currency } = fleetNode.spec;
  const { ready, waitingOn } = health(fleetNode);
  return {
    name: fleetNode.metadata.name,
    phase: phaseOf(fleetNode),
    provider,
    instanceType,
    region,
    zone,
    capacityType,
    hourlyPrice,
    currency,
    ready,
    waitingOn: waitingOn === UNSEEN ? undefined : waitingOn,
  };
}

/** A pool or node whose parent does not exist is shown under a parent that says so. */
export function statusReport({ fleets, pools, fleetNodes }: Objects) {
  const nodesByPool = groupBy(fleetNodes, ({ spec }) => spec.pool);
  const poolsByName = new Map(pools.map((pool) => [pool.metadata.name, pool]));
  const fleetOfPool = new Map([
    ...fleetNodes.map(({ spec }) => [spec.pool, spec.fleet] as const),
    ...pools.map(({ metadata, spec }) => [metadata.name, spec.fleet] as const),
  ]);
  const poolNames = groupBy([...fleetOfPool.keys()].sort(), (pool) => fleetOfPool.get(pool));
  const fleetNames = new Set([...fleets.map(({ metadata }) => metadata.name), ...fleetOfPool.values()]);

  const poolReport = (name: string) => {
    const pool = poolsByName.get(name);
    const nodes = (nodesByPool.get(name) ?? []).map(nodeReport).sort(byRanks((node) => node.name));
    return { name, ...health(pool), ...counts(pool?.status), nextWindow: pool?.status?.nextWindow, nodes };
  };
  return {
    fleets: [...fleetNames].sort().map((name) => {
      const fleet = fleets.find(({ metadata }) => metadata.name === name);
      return { name, ...health(fleet), ...counts(fleet?.status), pools: (poolNames.get(name) ?? []).map(poolReport) };
    }),
  };
}

type Report = ReturnType<typeof statusReport>;

export function statusText({ fleets }: Report): string {
  if (fleets.length === 0) return 'No Fleets or NodePools.';
  const cost = (amount: string | undefined, currency: string | undefined) =>
    amount === undefined ? 'unknown' : `${amount} ${currency ?? ''}`;
  const summary = (label: string, entry: Omit<Report['fleets'][number], 'pools'>) => [
    label,
    entry.ready ? 'Ready' : (entry.waitingOn?.reason ?? ''),
    `${entry.readyNodes}/${entry.desiredNodes} ready, ${entry.upToDateNodes} up to date`,
    cost(entry.hourlyCost, entry.currency),
    entry.waitingOn?.message ?? '',
  ];
  const branch = (index: number, siblings: readonly unknown[]) =>
    index === siblings.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];

  const rows = fleets.flatMap((fleet) => [
    summary(`Fleet ${fleet.name}`, fleet),
    ...fleet.pools.flatMap((pool, poolIndex) => {
      const [fork, trunk] = branch(poolIndex, fleet.pools);
      return [
        summary(`${fork}NodePool ${pool.name}`, pool),
        ...pool.nodes.map((node, index) => [
          `${trunk}${branch(index, pool.nodes)[0]}${node.name}`,
          node.phase,
          `${node.provider} ${node.instanceType} ${node.zone}${node.capacityType === 'spot' ? ' spot' : ''}`,
          cost(node.hourlyPrice, node.currency),
          node.waitingOn?.message ?? '',
        ]),
      ];
    }),
  ]);
  return table([['NAME', 'STATUS', 'NODES', 'COST/H', 'WAITING ON'], ...rows]).join('\n');
}
