import type { NodeTaint, Pod } from '../model/kubernetes.js';
import type { Toleration } from '../model/pod-spec.js';
import type { LabelSelector, NodeSelector, Requirement } from '../model/selector.js';

export type Labels = Readonly<Record<string, string | undefined>>;

function meets({ key, operator, values }: Requirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return Number(value) > Number(values[0]);
    case 'Lt':
      return Number(value) < Number(values[0]);
    default:
      return false;
  }
}

function hasAll(wanted: Labels = {}, labels: Labels): boolean {
  return Object.entries(wanted).every(([key, value]) => labels[key] === value);
}

/** An absent selector selects nothing, and an empty one everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels = {}): boolean {
  if (!selector) return false;
  return (
    hasAll(selector.matchLabels, labels) && selector.matchExpressions.every((requirement) => meets(requirement, labels))
  );
}

export function selectsNode(selector: NodeSelector | undefined, name: string, labels: Labels = {}): boolean {
  if (!selector) return true;
  return selector.nodeSelectorTerms.some(
    ({ matchExpressions, matchFields }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchExpressions.every((requirement) => meets(requirement, labels)) &&
      matchFields.every((requirement) => meets(requirement, { 'metadata.name': name })),
  );
}

export function tolerates(tolerations: readonly Toleration[], taint: NodeTaint): boolean {
  return tolerations.some(
    ({ key, operator, value = '', effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || value === (taint.value ?? '')),
  );
}

interface NodeFace {
  name: string;
  labels?: Labels;
  taints: readonly NodeTaint[];
}

export function hasWantedLabels({ name, labels = {} }: NodeFace, { spec }: Pick<Pod, 'spec'>): boolean {
  return (
    hasAll(spec.nodeSelector, labels) &&
    selectsNode(spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution, name, labels)
  );
}

export function repellingTaint({ taints }: NodeFace, { spec }: Pick<Pod, 'spec'>): NodeTaint | undefined {
  return taints.find((taint) => taint.effect !== 'PreferNoSchedule' && !tolerates(spec.tolerations, taint));
}

/** Whether a node's labels and taints let the pod be scheduled there. */
export function admits(node: NodeFace, pod: Pick<Pod, 'spec'>): boolean {
  return hasWantedLabels(node, pod) && !repellingTaint(node, pod);
}
