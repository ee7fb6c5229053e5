// What one group's members and FleetNodes add up to.
import { timestamp } from '../../model/duration.js';
import type { CloudCluster, Member, Operation } from '../../model/group.js';
import type { Problem } from '../../model/problem.js';
import type { Family, Roster, Seat } from './types.js';

export interface Tally extends Roster {
  /** Members that are not on their way out. */
  live: Member[];
  /** Of those, the ones whose FleetNode has not been deleted. */
  staying: number;
  /** Places that the size promises and no member fills. */
  slots: number;
  /** Members beyond the size, which the cloud is about to take. */
  surplus: number;
  drained: Member[];
  /** A shrink by count took a node that was meant to stay, and the pool has not yet replaced it. */
  missed: boolean;
  /** It has a member to lose, and the cloud will pick which. */
  shrinksByCount: boolean;
}

/** The reason why a group that `missed` does not shrink. Only its pool can end that wait. */
export const WRONG_NODE_REMOVED = 'WrongNodeRemoved';

export const isDeleted = (seat: Seat | undefined) =>
  seat !== undefined && seat.stage !== 'staying' && seat.stage !== 'retiring';

export function tally(roster: Roster, { removal }: Family['rules']): Tally {
  const seats = new Map(roster.seats.map((seat) => [seat.id, seat]));
  // A list may still show a member whose removal has already lowered the size.
  const live = roster.members.filter(
    ({ id, state }) => state !== 'deleting' && !(removal === 'by-id' && seats.get(id)?.stage === 'removing'),
  );
  const liveIds = new Set(live.map(({ id }) => id));
  const staying = live.filter(({ id }) => !isDeleted(seats.get(id))).length;
  const lostOne = roster.seats.some(({ id, stage }) => stage === 'staying' && !liveIds.has(id));
  return {
    ...roster,
    live,
    staying,
    slots: Math.max(0, roster.group.size - live.length),
    surplus: Math.max(0, live.length - roster.group.size),
    drained: live.filter(({ id }) => seats.get(id)?.stage === 'drained'),
    missed: removal === 'by-count' && lostOne && staying < live.length,
    shrinksByCount:
      removal === 'by-count' &&
      roster.seats.some(({ id, stage, replaced }) => (stage !== 'staying' || replaced) && liveIds.has(id)),
  };
}

/** Some FleetNode's member is neither shown nor known to be gone, so no count can be trusted. */
export function isInDoubt({ members, seats }: Roster): boolean {
  const shown = new Set(members.map(({ id }) => id));
  return seats.some(({ id, gone }) => !gone && !shown.has(id));
}

const during = ({ name, since }: Operation) => `${name}${since === undefined ? '' : `, since ${timestamp(since)}`}`;

export function lockOn({ group }: Roster): Problem | undefined {
  if (group.operation)
    return { reason: 'GroupBusy', message: `waiting for group ${group.name} (${during(group.operation)})` };
  return ['ready', 'changing', 'failed'].includes(group.state)
    ? undefined
    : { reason: 'GroupBusy', message: `waiting for group ${group.name}, which is ${group.cloudState}` };
}

/** `shield` says why a node without pods must stay. */
export function exposed(group: string, shield: string): Problem {
  return {
    reason: 'EmptyNodeAtRisk',
    message: `group ${group} may lose any node without pods if it shrinks, and ${shield}`,
  };
}

/** Why nothing is written to any group. It passes without a change on our side, so it is never a stall. */
export function clusterProblem(provider: string, cluster: CloudCluster | undefined): Problem | undefined {
  if (!cluster || cluster.state === 'running') return undefined;
  return {
    reason: cluster.state === 'stopped' ? 'ClusterStopped' : 'ClusterBusy',
    message: `${provider}: waiting for the cluster (${during(cluster.operation ?? { name: cluster.cloudState })})`,
  };
}
