export interface Taint {
  key: string;
  value?: string | undefined;
  effect: string;
}

/** All that a kubelet is told, however it was installed. */
export interface KubeletConfig {
  nodeName: string;
  labels: Record<string, string>;
  taints: Taint[];
  /** A minor version, such as 1.34. */
  version: string;
  maxPods: number;
  /** Resources that pods may not use: for Kubernetes, for the system, and as the eviction threshold. */
  reserved: Record<string, string>[];
  externalCloudProvider: boolean;
  /** The external cloud provider is the one that k3s brings. */
  k3sCloudController?: boolean;
}

/** A reason why a machine cannot join. It never holds the join token. */
export class JoinProblem extends Error {}

const SELF_LABELS = new Set([
  'kubernetes.io/hostname',
  'kubernetes.io/arch',
  'kubernetes.io/os',
  'beta.kubernetes.io/arch',
  'beta.kubernetes.io/os',
  'beta.kubernetes.io/instance-type',
  'topology.kubernetes.io/region',
  'topology.kubernetes.io/zone',
  'failure-domain.beta.kubernetes.io/region',
  'failure-domain.beta.kubernetes.io/zone',
]);

/** A real kubelet exits when it is given any other label in Kubernetes' own namespaces. */
export function kubeletMaySet(label: string): boolean {
  const isOurs = /(^|\.)(kubernetes|k8s)\.io\//.test(label);
  return !isOurs || SELF_LABELS.has(label) || /(^|\.)(kubelet|node)\.kubernetes\.io\//.test(label);
}
