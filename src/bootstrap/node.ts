import type { Bootstrap } from '../crds/bootstrap.js';
import type { Taint } from '../crds/fields.js';
import type { KubeletSettings } from '../crds/template.js';
import type { Guest } from '../model/guest.js';
import type { JoinTarget } from './cluster.js';
import type { JoinToken } from './token.js';

/** Why no machine could join with these settings. */
export class CannotJoin extends Error {}

/** Everything that decides a machine's user data. */
export interface JoiningNode<Target extends JoinTarget = JoinTarget> {
  target: Target;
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

export const tokenText = ({ token }: JoiningNode) => `${token.id}.${token.secret}`;

/** As `key=value`, in a fixed order. */
export function ownLabels({ labels }: JoiningNode): string[] {
  return Object.keys(labels)
    .filter(kubeletMaySet)
    .sort()
    .map((key) => `${key}=${labels[key]}`);
}

/** As `key=value:effect`, in a fixed order. */
export function taintWords({ taints }: JoiningNode): string[] {
  return taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ''}:${effect}`).sort();
}

/** The kubelet's flags, in a fixed order. */
export function kubeletFlags(node: JoiningNode): Record<string, string> {
  const labels = ownLabels(node);
  return {
    ...(node.bootstrap.externalCloudProvider && { 'cloud-provider': 'external' }),
    ...(labels.length > 0 && { 'node-labels': labels.join() }),
  };
}

/** The pool's settings as flags, for a kubelet whose configuration file is not ours to patch. */
export function settingFlags(settings: KubeletSettings = {}): Record<string, string> {
  const amounts = (reserved: KubeletSettings['kubeReserved'] = {}) =>
    Object.entries(reserved)
      .map(([name, amount]) => `${name}=${amount}`)
      .sort()
      .join();
  const flags = {
    'max-pods': String(settings.maxPods ?? ''),
    'kube-reserved': amounts(settings.kubeReserved),
    'system-reserved': amounts(settings.systemReserved),
    'allowed-unsafe-sysctls': settings.allowedUnsafeSysctls?.toSorted().join() ?? '',
  };
  return Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== ''));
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
