// Keeps a template that does not work from being bought again and again.
import { SECOND, timestamp, toTheSecond } from '../../model/duration.js';
import type { Problem } from '../../model/problem.js';
import { isOverdue } from './health.js';
import { awaitsRepair, type Doomed, type Triage } from './triage.js';
import type { JoinFailureCount, PlanNode, PoolState } from './types.js';

const ROUNDS_BEFORE_STOPPING = 3;
/** Kubernetes keeps times to the second, and the first node is created before the rollout's start is written. */
const START_SLACK_MS = 2 * SECOND;

export interface Caution {
  joinFailures?: JoinFailureCount;
  /** Nothing shows yet that new nodes work, so only one may be on its way. */
  oneAtATime: boolean;
  /** Why nothing may be launched. */
  hold?: Problem;
  holdUntil?: number;
}

export function caution(state: PoolState, sorted: Triage): Caution {
  const joinFailures = countJoinFailures(state, sorted);
  const rollingSince = (state.rolloutSince ?? state.now) - START_SLACK_MS;
  const canary =
    sorted.replace.some(({ cause }) => cause !== 'Deleted') &&
    !state.nodes.some((node) => node.joined && !node.outdated && node.createdAt >= rollingSince);
  if (!joinFailures) return { oneAtATime: canary };

  const { count, lastAt, node } = joinFailures;
  const failed = `${node} never joined`;
  // A failure from before the rollout says nothing about its template.
  const halted = canary && lastAt >= rollingSince;
  if (halted || count >= ROUNDS_BEFORE_STOPPING) {
    const stopped = halted ? 'the rollout is halted' : `launches have stopped after ${count} failed rounds`;
    const message = `${failed}, so ${stopped}; any edit to the pool or its Fleet tries again`;
    return {
      joinFailures,
      oneAtATime: true,
      hold: { reason: halted ? 'RolloutHalted' : 'NodesNotJoining', message, stalled: true },
    };
  }
  const holdUntil = lastAt + (state.policy.joinTimeoutMs / 10) * 2 ** (count - 1);
  if (holdUntil <= state.now) return { joinFailures, oneAtATime: true };
  const hold = { reason: 'JoinBackOff', message: `${failed}; the next launch is at ${timestamp(holdUntil)}` };
  return { joinFailures, oneAtATime: true, hold, holdUntil };
}

/** Its machine has come, and cannot go yet. What it waits for may be the next launch. */
const isHeldUp = (node: PlanNode) =>
  awaitsRepair(node) || (node.phase !== 'PROVISIONING' && node.draining?.waiting !== undefined);

/** New nodes that have not joined. One that was given up counts until it is gone, as its launch may be under way. */
export function onTrial({ keep, scrap, leaving }: Triage): number {
  const givenUp = [...scrap.map(({ node }) => node), ...leaving].filter(
    (node) => !node.launchFailure && !node.outdated && node.phase !== 'UNKNOWN' && !isHeldUp(node),
  );
  return [...keep, ...givenUp].filter((node) => !node.joined).length;
}

/** A machine that shuts itself down as it boots looks the same as one that the cloud took back. */
const failedToJoin = ({ cause, node }: Doomed) =>
  cause === 'NeverJoined' || (cause === 'Preempted' && !node.joined && !node.outdated && !node.deleting);

/** Nodes that were launched together fail as one round. A node that was launched later and joined wipes the count. */
function countJoinFailures(
  { joinFailures, nodes, now, policy }: PoolState,
  { scrap, keep, leaving }: Triage,
): JoinFailureCount | undefined {
  const launchedSince = (createdAt: number) => createdAt >= toTheSecond(joinFailures?.lastAt ?? 0);
  // With repair off such a node is kept, but it halts a rollout all the same.
  const overdue = policy.repair
    ? []
    : keep.filter((node) => node.phase !== 'UNKNOWN' && isOverdue(node, { policy, now }));
  // It was given up as never launched, and its machine has shown since.
  const belated = leaving.filter(
    (node) =>
      node.draining?.cause === 'LaunchFailed' &&
      !(node.launchFailure ?? node.outdated) &&
      isOverdue(node, { policy, now }),
  );
  const failed = [...scrap.filter(failedToJoin).map(({ node }) => node), ...overdue, ...belated].find((node) =>
    launchedSince(node.createdAt),
  );
  if (failed) return { count: (joinFailures?.count ?? 0) + 1, lastAt: now, node: failed.name };
  return nodes.some((node) => node.joined && launchedSince(node.createdAt)) ? undefined : joinFailures;
}
