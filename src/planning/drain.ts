import { soonest } from '../model/collections.js';
import { isReady, type Node, type Pod } from '../model/kubernetes.js';
import { firstFew, type Problem } from '../model/problem.js';
import { tolerates } from './selectors.js';
import { barePod, claimsOf, doNotDisrupt, isFinished, needsEviction, podName } from './workloads.js';

export interface DrainState {
  now: number;
  since: number;
  timeoutMs: number | undefined;
  /** False for repair, which do-not-disrupt does not hold. */
  voluntary: boolean;
  /** Set while the drain only saves money and can still be taken back. An `Empty` node is never evicted from. */
  saving?: 'Empty' | 'Repacked';
  node: Node;
  pods: readonly Pod[];
  /** The volumes attached to the node, each with its claim as `namespace/name` where that is known. */
  attachments: readonly { volume: string; claim: string | undefined }[];
  /** The operator's own pod, as `namespace/name`. */
  ownPod: string | undefined;
}

export type DrainStep =
  { drained: true; timedOut: boolean } | { drained: false; evict: Pod[]; waiting: Problem; recheckAt?: number };

export const CORDON = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
const SYSTEM_CRITICAL_PRIORITY = 2_000_000_000;

/** What to do next on a cordoned node. */
export function nextDrainStep(state: DrainState): DrainStep {
  const { now, node, pods } = state;
  const deadline = state.timeoutMs === undefined || state.saving ? undefined : state.since + state.timeoutMs;
  const remaining = pods.filter((pod) => holdsDrain(pod, state));
  const hold = state.voluntary ? (doNotDisrupt(node, pods) ?? notWorthEvicting(state)) : undefined;
  const waiting = hold ?? waitForPods(remaining, node) ?? waitForVolumes(state);
  if (!waiting) return { drained: true, timedOut: false };
  if (deadline !== undefined && now >= deadline) return { drained: true, timedOut: true };

  const gracePeriodEnds = remaining.map(({ metadata }) =>
    metadata.deletionTimestamp ? Date.parse(metadata.deletionTimestamp) : undefined,
  );
  return {
    drained: false,
    evict: hold ? [] : nextWave(remaining, state.ownPod),
    waiting,
    recheckAt: soonest(now, [deadline, ...gracePeriodEnds]),
  };
}

function notWorthEvicting({ saving, node, pods }: DrainState): Problem | undefined {
  if (saving !== 'Empty') return saving && barePod(pods);
  const late = pods.find((pod) => needsEviction(pod) && !pod.metadata.deletionTimestamp);
  return late && { reason: 'NotEmpty', message: `pod ${podName(late)} has landed on ${node.metadata.name}` };
}

function holdsDrain(pod: Pod, { now, since, node }: DrainState): boolean {
  if (!needsEviction(pod)) return false;
  const { deletionTimestamp, creationTimestamp } = pod.metadata;
  // A dead kubelet never confirms that a pod has stopped. The timestamp is the end of the grace period.
  if (deletionTimestamp) return isReady(node) || now < Date.parse(deletionTimestamp);
  // A pod that came back through the cordon would come back after every eviction.
  return !(Date.parse(creationTimestamp) > since && tolerates(pod.spec.tolerations, CORDON));
}

/** Workloads go first, then the critical pods that they may depend on, then the operator itself. */
function nextWave(remaining: readonly Pod[], ownPod: string | undefined): Pod[] {
  const waveOf = (pod: Pod) =>
    podName(pod) === ownPod ? 2 : Number((pod.spec.priority ?? 0) >= SYSTEM_CRITICAL_PRIORITY);
  const wave = Math.min(...remaining.map(waveOf));
  return remaining.filter((pod) => waveOf(pod) === wave && !pod.metadata.deletionTimestamp);
}

function waitForPods(remaining: readonly Pod[], node: Node): Problem | undefined {
  if (remaining.length === 0) return undefined;
  return {
    reason: 'Draining',
    message: `waiting for ${firstFew(remaining.map(podName))} to leave ${node.metadata.name}`,
  };
}

function waitForVolumes({ node, pods, attachments }: DrainState): Problem | undefined {
  // Only a live kubelet unmounts, and it keeps the volumes of the pods that stay to the end.
  if (!isReady(node)) return undefined;
  const staying = new Set(pods.filter((pod) => !isFinished(pod)).flatMap(claimsOf));
  const attached = attachments
    .filter(({ claim }) => claim === undefined || !staying.has(claim))
    .map(({ volume }) => volume);
  const volumes =
    attached.length > 0 || staying.size > 0 ? attached : node.status.volumesAttached.map(({ name }) => name);
  if (volumes.length === 0) return undefined;
  return {
    reason: 'VolumesAttached',
    message: `waiting for ${firstFew(volumes)} to detach from ${node.metadata.name}`,
  };
}
