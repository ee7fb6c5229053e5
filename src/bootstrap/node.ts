import type { Bootstrap } from '../crds/bootstrap.js';
import type { Taint } from '../crds/fields.js';
import type { KubeletSettings } from '../crds/template.js';
import type { Guest } from '../model/guest.js';
import type { JoinTarget } from './cluster.js';
import type { JoinToken } from './token.js';

/** Everything that decides a machine's user data. */
export interface JoiningNode {
  target: JoinTarget;
  token: JoinToken;
  nodeName: string;
  /** The kubelet's minor version, such as 1.34. */
  version: string;
  /** All that the Node should have, including those that only the operator may set. */
  labels: Readonly<Record<string, string>>;
  taints: readonly Taint[];
  kubelet?: KubeletSettings | undefined;
  preJoin?: readonly string[] | undefined;
  bootstrap: Bootstrap;
  guest: Guest;
}

const KUBELET_LABELS = new Set([
  'kubernetes.io/arch',
  'kubernetes.io/hostname',
  'kubernetes.io/os',
  'beta.kubernetes.io/arch',
  'beta.kubernetes.io/instance-type',
  'beta.kubernetes.io/os',
  'failure-domain.beta.kubernetes.io/region',
  'failure-domain.beta.kubernetes.io/zone',
  'topology.kubernetes.io/region',
  'topology.kubernetes.io/zone',
]);

/** A kubelet that is given any other label refuses to start. */
export function kubeletMaySet(label: string): boolean {
  const reserved = /(^|\.)(kubernetes|k8s)\.io\//.test(label);
  return !reserved || KUBELET_LABELS.has(label) || /(^|\.)(kubelet|node)\.kubernetes\.io\//.test(label);
}

/** The kubelet's flags, in a fixed order. */
export function kubeletFlags({ labels, bootstrap }: JoiningNode): Record<string, string> {
  const own = Object.keys(labels).filter(kubeletMaySet).sort();
  return {
    ...(bootstrap.externalCloudProvider && { 'cloud-provider': 'external' }),
    ...(own.length > 0 && { 'node-labels': own.map((key) => `${key}=${labels[key]}`).join(',') }),
  };
}

/** The pool's settings as fields of a KubeletConfiguration. */
export function kubeletConfiguration(settings: KubeletSettings = {}): object {
  const quantities = (reserved: KubeletSettings['kubeReserved']) =>
    reserved && Object.fromEntries(Object.entries(reserved).map(([name, amount]) => [name, String(amount)]));
  return {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    maxPods: settings.maxPods,
    kubeReserved: quantities(settings.kubeReserved),
    systemReserved: quantities(settings.systemReserved),
    allowedUnsafeSysctls: settings.allowedUnsafeSysctls?.toSorted(),
  };
}
