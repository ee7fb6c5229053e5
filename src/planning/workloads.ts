// What runs on a node, and what that means for taking the node away.
import type { Metadata } from '../crds/metadata.js';
import { DO_NOT_DISRUPT, HOLDING_ANNOTATIONS, MIRROR_ANNOTATION } from '../crds/names.js';
import { isReady, type Node, type PersistentVolume, type Pod, type PodDisruptionBudget } from '../model/kubernetes.js';
import type { Problem } from '../model/problem.js';
import { selects } from './selectors.js';

export const podName = ({ metadata }: Pod) => `${metadata.namespace}/${metadata.name}`;

export const isFinished = ({ status }: Pod) => status.phase === 'Succeeded' || status.phase === 'Failed';

/** DaemonSet and static pods belong to the node and go with it. */
export function needsEviction(pod: Pod): boolean {
  const { ownerReferences, annotations } = pod.metadata;
  return (
    !isFinished(pod) && !annotations?.[MIRROR_ANNOTATION] && !ownerReferences.some(({ kind }) => kind === 'DaemonSet')
  );
}

/** Our own annotation holds with any value but `false`, since whoever wrote it meant to protect something. */
function holdingAnnotation({ annotations }: Metadata): string | undefined {
  return HOLDING_ANNOTATIONS.find(([key, holds]) => {
    const value = annotations?.[key]?.toLowerCase();
    return key === DO_NOT_DISRUPT ? value !== undefined && value !== 'false' : value === holds;
  })?.[0];
}

export function doNotDisrupt(node: Node, pods: readonly Pod[]): Problem | undefined {
  const running = pods.filter((pod) => !isFinished(pod) && !pod.metadata.deletionTimestamp);
  for (const { what, metadata } of [
    { what: `Node ${node.metadata.name}`, metadata: node.metadata },
    ...running.map((pod) => ({ what: `pod ${podName(pod)} on ${node.metadata.name}`, metadata: pod.metadata })),
  ]) {
    const annotation = holdingAnnotation(metadata);
    if (annotation) return { reason: 'DoNotDisrupt', message: `${what} has the annotation ${annotation}` };
  }
  return undefined;
}

/** Nothing would bring back a pod that has no owner, so it is never evicted to save money. */
export function barePod(pods: readonly Pod[]): Problem | undefined {
  const bare = pods.find(
    (pod) => needsEviction(pod) && !pod.metadata.deletionTimestamp && pod.metadata.ownerReferences.length === 0,
  );
  return bare && { reason: 'BarePod', message: `pod ${podName(bare)} on ${bare.spec.nodeName} has no controller` };
}

export type BudgetsIn = (namespace: string) => readonly PodDisruptionBudget[];

export function budgetsOf(pod: Pod, budgetsIn: BudgetsIn): PodDisruptionBudget[] {
  return budgetsIn(pod.metadata.namespace ?? '').filter(({ spec }) => selects(spec.selector, pod.metadata.labels));
}

export function blockedByBudgets(pod: Pod, budgets: readonly PodDisruptionBudget[]): Problem {
  const names = budgets.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`).join(' and ');
  const why =
    budgets.length > 1
      ? `it is under more than one PodDisruptionBudget (${names}), so Kubernetes refuses to evict it`
      : `PodDisruptionBudget ${names} allows no disruption`;
  return { reason: 'DrainBlocked', message: `pod ${podName(pod)} on ${pod.spec.nodeName} cannot be evicted: ${why}` };
}

/** The first pod whose eviction would be refused now. */
export function budgetObstacle(pods: readonly Pod[], budgetsIn: BudgetsIn): Problem | undefined {
  for (const pod of pods) {
    if (!needsEviction(pod) || pod.metadata.deletionTimestamp || !isReady(pod)) continue;
    const budgets = budgetsOf(pod, budgetsIn);
    if (budgets.length > 1 || budgets[0]?.status.disruptionsAllowed === 0) return blockedByBudgets(pod, budgets);
  }
  return undefined;
}

/** `namespace/name` of each claim that the pod mounts. */
export function claimsOf({ metadata, spec }: Pod): string[] {
  return spec.volumes.map(
    (volume) => `${metadata.namespace}/${volume.persistentVolumeClaim?.claimName ?? `${metadata.name}-${volume.name}`}`,
  );
}

/** Host names under `kubernetes.io/hostname`, `metadata.name`, or a local CSI driver's own key such as `topology.topolvm.io/node`. */
const NODE_KEY = /(hostname|node|nodename|^metadata\.name)$/i;

/** The one node that a bound volume can be reached from. */
export function hostOfLocalVolume({ spec, status }: PersistentVolume): string | undefined {
  const [term, ...others] = spec.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  if (status.phase !== 'Bound' || !term || others.length > 0) return undefined;
  return [...term.matchExpressions, ...term.matchFields].find(
    ({ key, operator, values }) => operator === 'In' && values.length === 1 && NODE_KEY.test(key),
  )?.values[0];
}

export function isBoundToZone(volume: PersistentVolume): boolean {
  return volume.spec.nodeAffinity?.required !== undefined && hostOfLocalVolume(volume) === undefined;
}
