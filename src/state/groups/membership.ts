// What the other controllers need to know of a node that belongs to a managed group.
import type { FleetNode } from '../../crds/fleetnode.js';
import type { NodePool } from '../../crds/nodepool.js';
import type { Group } from '../../model/group.js';
import type { Instance } from '../../model/instance.js';
import { isReady } from '../../model/kubernetes.js';
import { markOf } from '../../model/marks.js';
import type { Problem } from '../../model/problem.js';
import { shortHash, TAGS, tagValue } from '../../model/tags.js';
import { fleetNodeName } from '../../planning/fleetnode-spec.js';
import { familyOf } from '../../planning/group/identity.js';
import { clusterProblem, exposed } from '../../planning/group/roster.js';
import { managedOn } from '../../planning/node-shape.js';
import { policyOf } from '../../planning/pool/policy.js';
import { doNotDisrupt, needsEviction } from '../../planning/workloads.js';
import { type Cluster, isLeaving } from '../cluster.js';
import type { FleetView } from '../fleet-view.js';
import type { State } from '../state.js';
import type { ManagedGroups } from './managed-groups.js';

export const isUnbound = (fleetNode: FleetNode) => markOf(fleetNode, 'instanceId') === undefined;

/** The FleetNode that a member's Node names, unless that has another machine. */
export function formerOwner(cluster: Cluster, member: Instance): string | undefined {
  const node = cluster.nodeOfMember(member);
  const owner = node && managedOn(node)?.fleetNode;
  const fleetNode = cluster.fleetNodes.get(owner ?? '');
  return fleetNode && !isUnbound(fleetNode) ? undefined : owner;
}

/** Tells the name to adopt a member under, or undefined when a FleetNode has it or is about to. */
export function adoptionNames(cluster: Cluster, fleet: string, { rules }: ManagedGroups) {
  let awaited: Set<string> | undefined;
  return (member: Instance, pool: string | undefined): string | undefined => {
    if (cluster.fleetNodes.byIndex('member', member.id).length > 0) return undefined;
    const owner = formerOwner(cluster, member);
    awaited ??= new Set(
      cluster.fleetNodes
        .byIndex('fleet', fleet)
        .filter(isUnbound)
        .map(({ spec }) => familyOf(spec, rules)),
    );
    if (owner !== undefined && !cluster.fleetNodes.get(owner)) return owner;
    if (awaited.has(member.tags[TAGS.family] ?? '')) return undefined;
    return fleetNodeName(pool ?? member.tags[TAGS.pool] ?? 'node', shortHash(member.id, 8));
  };
}

type Caches = Pick<State, 'cluster' | 'ledger'>;

/** A drain counts from the moment that it is decided, so that two which start together cannot each leave it to the other. */
function staying({ cluster, ledger }: Caches, group: Group): FleetNode[] {
  return cluster.fleetNodes
    .byIndex('group', group.name)
    .filter((each) => markOf(each, 'joinedAt') && !isLeaving(each) && !ledger.startsDrain(each.metadata.name));
}

/** Why the cloud would not let the group lose its last member. */
export function mustKeep(state: Caches, groups: ManagedGroups, group: Group): string | undefined {
  if (!groups.rules.mustKeep || !groups.cluster) return undefined;
  const keepsSome = (other: Group) =>
    groups.isOurs(other) ? staying(state, other).length > 0 : other.size > 0 && other.state !== 'deleting';
  const others = groups.all().filter((other) => other.name !== group.name && keepsSome(other));
  return groups.rules.mustKeep(group, others, groups.cluster);
}

function workloadsOn(cluster: Cluster, { metadata }: FleetNode) {
  return cluster.pods.byIndex('node', cluster.nodeOf(metadata.name)?.metadata.name ?? '').filter(needsEviction);
}

export const isIdle = (cluster: Cluster, fleetNode: FleetNode) => workloadsOn(cluster, fleetNode).length === 0;

/** A pod's `deletionTimestamp` is when its grace period ends. */
export function isEmptying(cluster: Cluster, fleetNode: FleetNode, now: number): boolean {
  if (!markOf(fleetNode, 'drainSince')) return false;
  const ends = workloadsOn(cluster, fleetNode).map(({ metadata }) => Date.parse(metadata.deletionTimestamp ?? ''));
  return !ends.some(Number.isNaN) && ends.some((end) => end > now);
}

/** Why the user wants the node kept, with or without pods. Deleting it or its pool says otherwise. */
export function shieldOf(cluster: Cluster, { metadata, spec }: FleetNode): string | undefined {
  const [node, pool] = [cluster.nodeOf(metadata.name), cluster.pools.get(spec.pool)];
  if (!node || metadata.deletionTimestamp || pool?.metadata.deletionTimestamp) return undefined;
  const [local] = policyOf(pool?.spec ?? {}, 0).keepLocalVolumes
    ? cluster.volumes.byIndex('host', node.metadata.name)
    : [];
  const volume = local && `Node ${node.metadata.name} holds the local volume ${local.metadata.name}`;
  return doNotDisrupt(node, cluster.pods.byIndex('node', node.metadata.name))?.message ?? volume;
}

/** A broken node is let through, so that its replacement is bought. */
function exposure(cluster: Cluster, { rules }: ManagedGroups, fleetNode: FleetNode): Problem | undefined {
  const group = markOf(fleetNode, 'group');
  if (rules.removal === 'by-id' || group === undefined || !isReady(cluster.nodeOf(fleetNode.metadata.name)))
    return undefined;
  const shield = cluster.fleetNodes
    .byIndex('group', group)
    .map((each) => each !== fleetNode && isIdle(cluster, each) && shieldOf(cluster, each))
    .find(Boolean);
  return shield ? exposed(group, shield) : undefined;
}

/** Why a member could not be removed once it was drained, so that no drain starts. */
export function groupBarrier(state: Caches, groups: ManagedGroups, fleetNode: FleetNode): Problem | undefined {
  const halted = clusterProblem(fleetNode.spec.provider, groups.cluster) ?? exposure(state.cluster, groups, fleetNode);
  const group = groups.named(markOf(fleetNode, 'group'));
  const message = halted || !group ? undefined : mustKeep(state, groups, group);
  if (!group || message === undefined) return halted;
  const isLast = staying(state, group).every(({ metadata }) => metadata.name === fleetNode.metadata.name);
  return isLast ? { reason: 'LastGroup', message } : undefined;
}

/** The names of the pool's groups. Those of an account that has refused us for good are not waited for. */
export function groupsLeft({ metadata, spec }: NodePool, fleet: FleetView | undefined): string[] {
  const isOfPool = ({ tags }: Group) =>
    tags[TAGS.pool] === tagValue(metadata.name) && tags[TAGS.fleet] === tagValue(spec.fleet);
  return (fleet?.clouds ?? []).flatMap(({ account }) => {
    const groups = account?.failure?.stalled ? undefined : account?.groups;
    return groups?.all().flatMap((group) => (groups.isOurs(group) && isOfPool(group) ? group.name : [])) ?? [];
  });
}
