import type { FleetNode } from '../crds/fleetnode.js';
import { MARKS } from '../crds/names.js';
import { MINUTE, timestamp } from './duration.js';
import type { Instance, InstanceRef } from './instance.js';

/** A machine that comes sooner than this is as old as its FleetNode, which spares an ordinary launch a write. */
export const LATE_LAUNCH_MS = MINUTE;

export type MarkName = keyof typeof MARKS;
/** Null takes a mark away. */
export type MarkChanges = Partial<Record<MarkName, string | null>>;

export function markOf(fleetNode: FleetNode, mark: MarkName): string | undefined {
  return fleetNode.metadata.annotations?.[MARKS[mark]];
}

export function markedAt(fleetNode: FleetNode, mark: MarkName): number | undefined {
  const value = markOf(fleetNode, mark);
  return value === undefined ? undefined : Date.parse(value);
}

/** Where a node's age and its time to join count from. A restore renews the creation time, and the machine is no younger for that. */
export function bornAt(fleetNode: FleetNode): number {
  const launchedAt = markedAt(fleetNode, 'acceptedAt') ?? Date.parse(fleetNode.metadata.creationTimestamp);
  return Math.min(launchedAt, markedAt(fleetNode, 'joinedAt') ?? Infinity);
}

/** Set once, at the first sight of a machine that the cloud was slow to give. */
export function acceptanceMarks(fleetNode: FleetNode, { createdAt }: Pick<Instance, 'createdAt'>): MarkChanges {
  const known = fleetNode.status?.cloudStatus?.id ?? markOf(fleetNode, 'acceptedAt') ?? markOf(fleetNode, 'ranAt');
  return known === undefined && createdAt > bornAt(fleetNode) + LATE_LAUNCH_MS
    ? { acceptedAt: timestamp(createdAt) }
    : {};
}

/** The mark `boughtFor` reads `shape=count,shape=count`. */
export function boughtFor(mark: string | null | undefined): Record<string, number> {
  return Object.fromEntries(
    [...(mark ?? '').matchAll(/(\w+)=(\d+)/g)].map(([, shape, count]) => [shape, Number(count)]),
  );
}

export const replacedBy = (mark: string | null | undefined): string[] => (mark ? mark.split(',') : []);

export function purposeMarks(pods: Readonly<Record<string, number>>, replaces: readonly string[]): MarkChanges {
  const counts = Object.entries(pods).map(([shape, count]) => `${shape}=${count}`);
  return { boughtFor: counts.join() || undefined, replaces: replaces.join() || undefined };
}

export function asAnnotations(marks: MarkChanges): Record<string, string | null> {
  const entries = Object.entries(MARKS).map(([mark, key]) => [key, marks[mark as MarkName]] as const);
  return Object.fromEntries(
    entries.filter((entry): entry is [(typeof entry)[0], string | null] => entry[1] !== undefined),
  );
}

export function instanceRefOf(fleetNode: FleetNode): InstanceRef {
  const { provider, instanceType, region, zone, capacityType } = fleetNode.spec;
  return {
    provider,
    instanceType,
    region,
    zone,
    capacityType,
    name: fleetNode.metadata.name,
    id: markOf(fleetNode, 'instanceId'),
    group: markOf(fleetNode, 'group'),
  };
}
