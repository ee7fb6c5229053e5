// Sorts a pool's nodes by what is to become of them.
import { LABELS } from '../../crds/names.js';
import { byRanks } from '../../model/collections.js';
import type { Problem } from '../../model/problem.js';
import { WRONG_NODE_REMOVED } from '../group/roster.js';
import { massFailure, repairVerdict, staleness } from './health.js';
import { isSaving, type PlanNode, type PoolState, type Retirement } from './types.js';

export interface Doomed extends Retirement {
  node: PlanNode;
}

export interface Triage {
  /** They count towards the wanted number. */
  keep: PlanNode[];
  /** Nothing runs on them, so they go at once and outside every budget. */
  scrap: Doomed[];
  /** They go once a replacement is there, in repair's own slot. */
  broken: Doomed[];
  /** They go once a replacement is there, within the budget, in this order. */
  replace: Doomed[];
  /** They have the permission to drain, and keep it. */
  leaving: PlanNode[];
  /** They have the permission to drain, and are wanted after all. They are in `keep` too. */
  reprieved: PlanNode[];
  /** Why a broken node is not repaired. */
  unrepaired?: Problem;
  /** Why an outdated node is not replaced. */
  deferred?: Problem;
  repairHalted?: Problem;
}

export function triage(state: PoolState): Triage {
  const sorted: Triage = {
    keep: [],
    scrap: [],
    broken: [],
    replace: [],
    leaving: [],
    reprieved: [],
    repairHalted: massFailure(state),
  };
  for (const node of state.nodes) {
    if (node.draining) sorted.leaving.push(node);
    else sortNode(node, state, sorted);
  }

  const recalled = sorted.leaving.filter((node) => isRecalled(node, state));
  const wantedBack = sorted.leaving.filter((node) => isWantedBack(node, state) && !recalled.includes(node));
  const short = (state.scaling?.min ?? state.desired) - sorted.keep.filter((node) => node.joined).length;
  sorted.reprieved = [...recalled, ...wantedBack.slice(0, Math.max(0, short - recalled.length))];
  sorted.keep.push(...sorted.reprieved);
  sorted.leaving = sorted.leaving.filter((node) => !sorted.reprieved.includes(node));

  sorted.broken.sort(
    byRanks(
      ({ cause }) => cause !== 'Missing',
      ({ node }) => node.name,
    ),
  );
  // The order must not follow pod counts: a replacement is bought for the zone of the node that is next in line.
  sorted.replace.sort(
    byRanks(
      ({ node }) => state.inspect(node.name).hostsOperator,
      ({ cause }) => cause !== 'Deleted',
      ({ node }) => node.available,
      ({ node }) => !state.inspect(node.name).boundToZone,
      ({ node }) => node.createdAt,
      ({ node }) => node.name,
    ),
  );
  return sorted;
}

/** Its machine stays until the pool has dealt with another node, which the cloud took in its place. */
export const awaitsRepair = ({ draining }: PlanNode) => draining?.waiting?.reason === WRONG_NODE_REMOVED;

function sortNode(node: PlanNode, state: PoolState, sorted: Triage): void {
  const verdict = repairVerdict(node, state);
  const due = verdict && verdict.dueAt <= state.now ? verdict : undefined;
  const scrap = scrapReason(node, state, due);
  if (scrap) return void sorted.scrap.push({ node, ...scrap });
  if (node.deleting) {
    const deleted: Doomed = { node, cause: 'Deleted', detail: 'its FleetNode was deleted' };
    return void (node.phase === 'MISSING' || node.phase === 'STOPPED' ? sorted.scrap : sorted.replace).push(deleted);
  }

  if (due) {
    const hold =
      sorted.repairHalted ??
      node.untouchable ??
      state.inspect(node.name).barrier ??
      (due.cause === 'Missing' ? undefined : keptForVolume(node, state));
    if (!hold) return void sorted.broken.push({ node, cause: due.cause, detail: due.detail });
    sorted.unrepaired ??= hold;
  }

  const stale = staleness(node, state);
  if (stale) {
    const hold = state.rolloutGate ?? sorted.repairHalted ?? heldFromChoice(node, state) ?? strandsVolume(node, state);
    if (!hold) return void sorted.replace.push({ node, ...stale });
    sorted.deferred ??= hold;
  }
  sorted.keep.push(node);
}

function scrapReason(node: PlanNode, state: PoolState, due: Retirement | undefined): Retirement | undefined {
  if (node.launchFailure) return { cause: 'LaunchFailed', detail: node.launchFailure };
  if (due?.cause === 'Preempted') return due;
  if (node.joined) return undefined;
  if (node.deleting) return { cause: 'Deleted', detail: 'its FleetNode was deleted' };
  if (node.untouchable) return undefined;
  // An outdated launch is dropped before it can time out, so that a spec that was reverted counts no failure.
  return node.outdated && state.market.closed === undefined ? { cause: 'Outdated', detail: node.outdated } : due;
}

/** A drain that was to save money ends with the autoscaling that it came from. */
function isRecalled({ name, draining, deleting }: PlanNode, { scaling }: PoolState): boolean {
  return isSaving(draining?.cause) && !deleting && (scaling?.recalls.has(name) ?? true);
}

function isWantedBack(node: PlanNode, state: PoolState): boolean {
  // The Node of a preempted machine stays Ready for a while.
  return node.joined && node.nodeReady && !node.deleting && !staleness(node, state) && !repairVerdict(node, state);
}

function keptForVolume(node: PlanNode, state: PoolState): Problem | undefined {
  return state.policy.keepLocalVolumes ? state.inspect(node.name).localVolume : undefined;
}

/** Why the operator may not pick this node for a voluntary removal. */
export function heldFromChoice(node: PlanNode, state: PoolState): Problem | undefined {
  return node.untouchable ?? state.inspect(node.name).doNotDisrupt ?? keptForVolume(node, state);
}

function strandsVolume(node: PlanNode, state: PoolState): Problem | undefined {
  if (state.market.closed || !state.inspect(node.name).boundToZone) return undefined;
  const zone = node.labels[LABELS.zone];
  if (state.market.candidates.some(({ labels }) => labels[LABELS.zone] === zone)) return undefined;
  return {
    reason: 'VolumeZone',
    message: `a pod on ${node.name} has a volume in ${zone}, where no replacement can be bought`,
  };
}
