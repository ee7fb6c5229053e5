// The only place where a FleetNode's machine is removed.
import type { FleetNode } from '../../crds/fleetnode.js';
import { SECOND } from '../../model/duration.js';
import { isReady, type Node } from '../../model/kubernetes.js';
import type { Problem } from '../../model/problem.js';
import { ProviderError } from '../../model/provider-error.js';
import { cloudProblem } from '../../state/cloud-problem.js';
import type { Access } from '../../state/clouds.js';
import type { Context } from '../../state/controller.js';
import { PODS } from '../../state/resources.js';
import { drain, isDead } from './drain.js';
import { readMachine, refOf } from './machine.js';
import type { Progress } from './progress.js';

const RETRY_MS = 3 * SECOND;
/** How long a cloud may take to act on a termination before it is asked again. */
const TERMINATION_MS = 30 * SECOND;

export type Removal = { gone: true } | { gone: false; waiting: Problem; recheckAt: number };

/** Takes one step of removing the machine of a drained node. What it acts on is read afresh, past every cache. */
export async function removeMachine(
  context: Context,
  fleetNode: FleetNode,
  progress: Progress,
  access: Access,
  node: Node | undefined,
): Promise<Removal> {
  const now = Date.now();
  const { name } = fleetNode.metadata;
  const ref = refOf(fleetNode, progress);
  const wait = (waiting: Problem, recheckAt = now + RETRY_MS): Removal => ({ gone: false, waiting, recheckAt });
  const removing = { reason: 'Removing', message: `removing the machine of ${name}` };
  if (ref.id === undefined && progress.hiddenUntil === 0) return { gone: true };
  if (!access.account) return wait(access.problem ?? removing);
  if (access.account.failure) return wait(access.account.failure);

  const machine = await readMachine(context, ref, access.account);
  if (machine.seen === 'unreadable') return wait(machine.problem);
  if (machine.seen !== 'instance') {
    if (progress.terminatedAt !== undefined) return { gone: true };
    if (isReady(node))
      return wait({
        reason: 'MachineInDoubt',
        message: `the cloud says that the machine of ${name} is gone, but its Node is Ready`,
      });
    if (now >= progress.hiddenUntil) return { gone: true };
    const message = `making sure that the launch of ${name} left no machine`;
    return wait({ reason: 'MachineInDoubt', message }, Math.min(progress.hiddenUntil, now + 5 * RETRY_MS));
  }

  const { instance } = machine;
  progress.accepted ??= { id: instance.id, operation: undefined };
  if (instance.state === 'deleting') progress.terminatedAt ??= now;
  if (instance.state === 'deleting' || now < (progress.terminatedAt ?? -Infinity) + TERMINATION_MS)
    return wait(removing);

  if (node && !isDead(machine, node)) {
    // A pod can be bound between the last look at the cache and the cordon taking effect.
    const pods = await context.client.list(PODS, { fieldSelector: `spec.nodeName=${node.metadata.name}` });
    const last = await drain(context, fleetNode, node, pods);
    if (!last.done) return wait(last.waiting);
  }
  try {
    await access.account.provider.terminate(instance);
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    // If only the answer was lost, the machine being gone is our own doing, and no reason for doubt.
    if (error.outcome === 'unknown') progress.terminatedAt = now - TERMINATION_MS;
    return wait(cloudProblem(ref.provider, error), now + (error.retryAfterMs ?? RETRY_MS));
  }
  progress.terminatedAt = now;
  return wait(removing, now);
}
