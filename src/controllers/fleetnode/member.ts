// A FleetNode's path on a managed group, where the group controller makes the calls.
import type { FleetNode } from '../../crds/fleetnode.js';
import { SECOND } from '../../model/duration.js';
import { isReady, type Node } from '../../model/kubernetes.js';
import type { Problem } from '../../model/problem.js';
import { needsEviction } from '../../planning/workloads.js';
import type { Account } from '../../state/account.js';
import type { Context } from '../../state/controller.js';
import type { ManagedGroups } from '../../state/groups/managed-groups.js';
import { isUnbound } from '../../state/groups/membership.js';
import { PODS } from '../../state/resources.js';
import { drain, isDead } from './drain.js';
import { failLaunch, giveUp, noteAccepted } from './launch.js';
import type { Machine } from './machine.js';
import type { Progress } from './progress.js';
import type { Removal } from './removal.js';

const RECHECK_MS = 5 * SECOND;

export interface Membership {
  context: Context;
  fleetNode: FleetNode;
  progress: Progress;
  account: Account;
  groups: ManagedGroups;
  machine: Machine;
  node: Node | undefined;
}

/** Returns what the FleetNode waits for, if that is more than the cloud's usual pace. */
export async function awaitMember({
  context,
  fleetNode,
  account,
  groups,
  machine,
}: Membership): Promise<Problem | undefined> {
  if (machine.seen === 'instance' && machine.instance.state === 'running') noteAccepted(account, fleetNode);
  if (!isUnbound(fleetNode)) return undefined;
  const { failure, waiting } = groups.notes.verdict(fleetNode.metadata.name);
  if (typeof failure === 'string') return giveUp(context, fleetNode, failure);
  return failure ? failLaunch(context, fleetNode, account, failure) : waiting;
}

/** Takes one step of having a drained node's machine removed. This is the only place that vouches for a drain. */
export async function removeMember(membership: Membership): Promise<Removal> {
  const { context, fleetNode, progress, groups, machine, node } = membership;
  const now = Date.now();
  const { name } = fleetNode.metadata;
  const { released, waiting } = groups.notes.verdict(name);
  const wait = (why: Problem): Removal => ({ gone: false, waiting: why, recheckAt: now + RECHECK_MS });
  const doubt = (message: string) => wait(waiting ?? { reason: 'MachineInDoubt', message });
  const removing = { reason: 'Removing', message: `removing the machine of ${name}` };

  if (isUnbound(fleetNode))
    return released ? { gone: true } : doubt(`making sure that no machine is coming for ${name}`);
  if (machine.seen === 'unreadable') return wait(machine.problem);
  if (machine.seen === 'gone') {
    const isExpected = progress.terminatedAt !== undefined || groups.notes.wasRemoved(name) || !isReady(node);
    return isExpected
      ? { gone: true }
      : doubt(`the cloud says that the machine of ${name} is gone, but its Node is Ready`);
  }
  if (machine.seen !== 'instance') return wait(removing);
  if (machine.instance.state === 'deleting') progress.terminatedAt ??= now;
  if (machine.instance.state === 'deleting' || groups.notes.removal(name, now) === 'removing') return wait(removing);

  if (groups.notes.removal(name, now + 2 * RECHECK_MS) === undefined) {
    if (node && !isDead(machine, node)) {
      // A pod can be bound between the last look at the cache and the cordon taking effect.
      const pods = await context.client.list(PODS, { fieldSelector: `spec.nodeName=${node.metadata.name}` });
      const last = await drain(context, fleetNode, node, pods);
      if (!last.done) return wait(last.waiting);
    } else if (node && groups.rules.removal === 'by-count') {
      // The cloud takes nodes without pods first, and a machine that is off would never let go of its own.
      const pods = context.cluster.pods.byIndex('node', node.metadata.name).filter(needsEviction);
      await Promise.all(pods.map(({ metadata }) => context.client.evict(metadata, 0)));
    }
    groups.notes.drained(name, now);
  }
  return wait(waiting ?? removing);
}
