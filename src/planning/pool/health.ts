// Which nodes are broken or too old, and when the next one will be.
import { LABELS } from '../../crds/names.js';
import { SECOND } from '../../model/duration.js';
import { firstFew, type Problem } from '../../model/problem.js';
import { shortHash } from '../../model/tags.js';
import type { PoolPolicy } from './policy.js';
import type { PlanNode, PoolState, Retirement } from './types.js';

/** A machine that is gone stays gone; this is only long enough to see whether others went with it. */
const MISSING_SETTLE_MS = 30 * SECOND;
/** However short `joinTimeout` is, a launch needs this long to be sent and to show as accepted. */
const LEAST_ACCEPTANCE_MS = 15 * SECOND;
const MASS_FAILURE_SHARE = 1 / 3;
const AGE_JITTER = 0.1;

export interface Verdict extends Retirement {
  dueAt: number;
}

function isPreempted({ labels, phase }: PlanNode): boolean {
  return labels[LABELS.capacityType] === 'spot' && (phase === 'MISSING' || phase === 'STOPPED');
}

/** It has a machine, which has had its time to join. */
export function isOverdue(node: PlanNode, { policy, now }: Pick<PoolState, 'policy' | 'now'>): boolean {
  return node.accepted && !node.joined && node.createdAt + policy.joinTimeoutMs <= now;
}

/** UNKNOWN never has a verdict, nor has a node whose Node object alone has vanished. */
export function repairVerdict(node: PlanNode, { policy, market, recoveredAt = 0 }: PoolState): Verdict | undefined {
  if (!policy.repair || node.phase === 'UNKNOWN') return undefined;
  if (isPreempted(node)) return { cause: 'Preempted', detail: 'the cloud took the spot machine back', dueAt: 0 };
  if (!node.joined && !node.accepted) {
    // The cloud's first list may yet show its machine.
    if (market.closed?.transient) return undefined;
    const dueAt = node.createdAt + Math.max(policy.joinTimeoutMs, LEAST_ACCEPTANCE_MS);
    return { cause: 'LaunchFailed', detail: 'the cloud gave it no machine within joinTimeout', dueAt };
  }
  if (!node.joined) {
    const timeoutAt = node.createdAt + policy.joinTimeoutMs;
    const lostAt = node.phase === 'MISSING' ? node.phaseSince + MISSING_SETTLE_MS : Infinity;
    const detail = lostAt < timeoutAt ? 'its machine went before it joined' : 'it did not join within joinTimeout';
    return { cause: 'NeverJoined', detail, dueAt: Math.min(timeoutAt, lostAt) };
  }
  if (node.nodeReady) return undefined;
  const since = Math.max(node.phaseSince, recoveredAt);
  const dueAt = since + policy.repairAfterMs;
  switch (node.phase) {
    case 'MISSING':
      return { cause: 'Missing', detail: 'its machine is gone', dueAt: Math.min(dueAt, since + MISSING_SETTLE_MS) };
    case 'STOPPED':
      return { cause: 'Stopped', detail: 'its machine is off', dueAt };
    case 'NOT_READY':
      return { cause: 'NotReady', detail: 'its Node has not been Ready for repair.after', dueAt };
    default:
      return undefined;
  }
}

/** Many nodes failing together points at the network or the control plane, which new nodes would not mend. */
export function massFailure({ nodes, policy }: PoolState): Problem | undefined {
  const joined = nodes.filter((node) => node.joined && !node.deleting && !isPreempted(node));
  const failed = joined.filter((node) => !node.nodeReady);
  if (!policy.repair || failed.length <= Math.max(1, joined.length * MASS_FAILURE_SHARE)) return undefined;
  const names = firstFew(failed.map(({ name }) => name));
  return {
    reason: 'MassFailure',
    message: `repair is halted because ${failed.length} of ${joined.length} nodes failed together (${names}); delete a FleetNode to replace it anyway`,
  };
}

/** Each node has a time of its own, so that nodes born together do not expire together. */
export function expiresAt(
  { name, createdAt }: Pick<PlanNode, 'name' | 'createdAt'>,
  { maxNodeAgeMs }: PoolPolicy,
): number | undefined {
  if (maxNodeAgeMs === undefined) return undefined;
  const draw = Number.parseInt(shortHash(name, 4), 16) / 0x10000;
  return createdAt + maxNodeAgeMs * (1 - AGE_JITTER * draw);
}

/** Why a rollout would replace the node. */
export function staleness(node: PlanNode, { policy, now }: Pick<PoolState, 'policy' | 'now'>): Retirement | undefined {
  if (node.outdated) return { cause: 'Outdated', detail: node.outdated };
  const expired = node.joined && (expiresAt(node, policy) ?? Infinity) <= now;
  return expired ? { cause: 'Expired', detail: 'it reached maxNodeAge' } : undefined;
}
