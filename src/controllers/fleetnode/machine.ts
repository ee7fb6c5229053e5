// What the cloud shows of a FleetNode's machine.
import type { FleetNode } from '../../crds/fleetnode.js';
import type { Instance, InstanceRef } from '../../model/instance.js';
import { instanceRefOf, markOf } from '../../model/marks.js';
import type { Problem } from '../../model/problem.js';
import { isTaggedAs } from '../../planning/fleetnode-spec.js';
import type { Account } from '../../state/account.js';
import { cloudProblem } from '../../state/cloud-problem.js';
import type { Access } from '../../state/clouds.js';
import type { Context } from '../../state/controller.js';
import type { Progress } from './progress.js';

export type Machine =
  | { seen: 'instance'; instance: Instance }
  /** No launch is known to have made one, or reads do not show it yet. */
  | { seen: 'unseen' }
  | { seen: 'gone' }
  | { seen: 'unreadable'; problem: Problem }
  /** There is no word yet, and the grace has not passed. */
  | { seen: 'pending' };

export function refOf(fleetNode: FleetNode, { accepted }: Progress): InstanceRef {
  const ref = instanceRefOf(fleetNode);
  return {
    ...ref,
    id: ref.id ?? accepted?.id,
    operation: markOf(fleetNode, 'ranAt') ? undefined : accepted?.operation,
  };
}

export async function observeMachine(
  context: Context,
  fleetNode: FleetNode,
  progress: Progress,
  { account, problem }: Access,
): Promise<Machine> {
  const now = Date.now();
  const afterGrace = (why: Problem | undefined, since: number): Machine =>
    why && now >= since + context.settings.unknownGrace ? { seen: 'unreadable', problem: why } : { seen: 'pending' };
  if (!account) return afterGrace(problem, progress.firstSeenAt);
  const unreadable = account.unreadable(now);
  if (unreadable) return { seen: 'unreadable', problem: unreadable };
  account.cover(fleetNode.spec.region);
  if (!account.listed)
    return afterGrace(
      cloudProblem(fleetNode.spec.provider, 'no answer yet'),
      Math.max(account.openedAt, progress.firstSeenAt),
    );

  const ref = refOf(fleetNode, progress);
  // A group's member is launched by the cloud, about when it is bound to its FleetNode.
  if (ref.group) progress.memberShowsBy ??= markOf(fleetNode, 'joinedAt') ? now : now + context.settings.launchGrace;
  const known =
    ref.id === undefined
      ? account.inventory.named(ref.name).find((one) => isTaggedAs(one, ref.name, context.installation))
      : account.inventory.get(ref.id);
  if (typeof known === 'object') return machineOf(context, ref, known);
  if (ref.id === undefined || (now < progress.hiddenUntil && !ref.group))
    return { seen: markOf(fleetNode, 'ranAt') ? 'pending' : 'unseen' };
  if (now < (progress.memberShowsBy ?? 0) && account.groups?.mayHide(ref)) return { seen: 'pending' };
  // Absence from a list proves nothing: only a direct read can call a machine gone.
  if (known === 'gone') return { seen: 'gone' };
  return account.failure ? { seen: 'pending' } : readMachine(context, ref, account);
}

export async function readMachine(context: Context, ref: InstanceRef, account: Account): Promise<Machine> {
  try {
    const fresh = await account.read(ref);
    if (fresh === 'gone') return { seen: 'gone' };
    // A namesake that is not ours is simply not our machine.
    return ref.id === undefined && !isTaggedAs(fresh, ref.name, context.installation)
      ? { seen: 'gone' }
      : machineOf(context, ref, fresh);
  } catch (error) {
    return { seen: 'unreadable', problem: cloudProblem(ref.provider, error) };
  }
}

function machineOf({ installation }: Context, { name }: InstanceRef, instance: Instance): Machine {
  if (isTaggedAs(instance, name, installation)) return { seen: 'instance', instance };
  const message = `machine ${instance.id} lacks the tags of this node and of installation ${installation}, so it is left alone; after a move to a new cluster, set --installation-id to the old one`;
  return { seen: 'unreadable', problem: { reason: 'NotOurMachine', message, stalled: true } };
}
