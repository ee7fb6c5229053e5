import type { FleetNode } from '../../crds/fleetnode.js';
import { SECOND } from '../../model/duration.js';
import { isReady, type Node, type Pod } from '../../model/kubernetes.js';
import { markedAt, markOf } from '../../model/marks.js';
import type { Problem } from '../../model/problem.js';
import { type DrainStep, nextDrainStep } from '../../planning/drain.js';
import { policyOf } from '../../planning/pool/policy.js';
import { isRepair } from '../../planning/pool/removals.js';
import { isSaving } from '../../planning/pool/types.js';
import { blockedByBudgets, budgetObstacle, budgetsOf, podName } from '../../planning/workloads.js';
import { claimOf } from '../../state/cluster.js';
import type { Context } from '../../state/controller.js';
import { causeOf } from '../../state/plan-node.js';
import { FLEET_NODES, PODS } from '../../state/resources.js';
import { ownPodKey } from '../../state/state.js';
import type { Machine } from './machine.js';
import type { Progress } from './progress.js';

const EVICTION_RETRY_MS = 5 * SECOND;
const SETTLE_MS = SECOND;

export type Drain = { done: true } | { done: false; waiting: Problem; recheckAt?: number };

/** Nothing runs on a machine that is off or gone, and nothing could confirm an eviction from it. */
export function isDead(machine: Machine, node: Node | undefined): boolean {
  const off =
    machine.seen === 'gone' ||
    (machine.seen === 'instance' && ['stopped', 'failed', 'deleting'].includes(machine.instance.state));
  return off && !isReady(node);
}

/**
 * The scheduler may have chosen the node just before the cordon. So a drain that only saves money first lets such a pod
 * land, and makes sure that the cache shows it, while the autoscaler can still take the node back.
 */
export async function settle(
  { client, cluster }: Context,
  fleetNode: FleetNode,
  node: Node,
  progress: Progress,
): Promise<Drain | undefined> {
  const since = markOf(fleetNode, 'drainSince');
  if (!isSaving(causeOf(fleetNode)) || fleetNode.metadata.deletionTimestamp) return undefined;
  const now = Date.now();
  if (!progress.cordon || progress.cordon.since !== since) progress.cordon = { since, settlesAt: now + SETTLE_MS };
  const { cordon } = progress;
  const { name } = node.metadata;
  if (now >= cordon.settlesAt && !cordon.settled) {
    for (const pod of await client.list(PODS, { fieldSelector: `spec.nodeName=${name}` })) cluster.pods.observe(pod);
    cordon.settled = true;
  }
  const waiting = { reason: 'Draining', message: `making sure that ${name} is still not needed` };
  return cordon.settled ? undefined : { done: false, waiting, recheckAt: cordon.settlesAt };
}

/** Takes one step of emptying a cordoned Node. */
export async function drain(context: Context, fleetNode: FleetNode, node: Node, pods: readonly Pod[]): Promise<Drain> {
  const step = drainStep(context, fleetNode, node, pods);
  if (step.drained) {
    const message = `drainTimeout has passed: ${node.metadata.name} is removed with pods or volumes still on it`;
    if (step.timedOut)
      context.events.record(FLEET_NODES, fleetNode, { type: 'Warning', reason: 'DrainTimedOut', message });
    return { done: true };
  }
  const blocked = (await Promise.all(step.evict.map((pod) => evict(context, pod)))).find(Boolean);
  if (!blocked) return { done: false, waiting: step.waiting, recheckAt: step.recheckAt };
  return {
    done: false,
    waiting: blocked,
    recheckAt: Math.min(step.recheckAt ?? Infinity, Date.now() + EVICTION_RETRY_MS),
  };
}

function drainStep({ cluster, settings }: Context, fleetNode: FleetNode, node: Node, pods: readonly Pod[]): DrainStep {
  const now = Date.now();
  const attachments = cluster.attachments.byIndex('node', node.metadata.name).map(({ metadata, spec }) => {
    const volume = cluster.volumes.get(spec.source.persistentVolumeName ?? '');
    return { volume: spec.source.persistentVolumeName ?? metadata.name, claim: volume && claimOf(volume) };
  });
  const cause = causeOf(fleetNode);
  return nextDrainStep({
    now,
    since: markedAt(fleetNode, 'drainSince') ?? now,
    timeoutMs: policyOf(cluster.pools.get(fleetNode.spec.pool)?.spec ?? {}, 0).drainTimeoutMs,
    voluntary: !isRepair(cause) && cause !== 'NeverJoined' && cause !== 'LaunchFailed',
    saving: isSaving(cause) && !fleetNode.metadata.deletionTimestamp ? cause : undefined,
    node,
    pods,
    attachments,
    ownPod: ownPodKey(settings),
  });
}

async function evict({ client, cluster }: Context, pod: Pod): Promise<Problem | undefined> {
  const known = budgetObstacle([pod], cluster.budgetsIn);
  if (known) return known;
  const eviction = await client.evict(pod.metadata);
  if (eviction.result !== 'blocked') return undefined;
  const budgets = budgetsOf(pod, cluster.budgetsIn);
  if (budgets.length > 0) return blockedByBudgets(pod, budgets);
  return {
    reason: 'DrainBlocked',
    message: `pod ${podName(pod)} on ${pod.spec.nodeName} cannot be evicted: ${eviction.message}`,
  };
}
