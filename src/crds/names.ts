export const GROUP = 'nodefleet.dev';
export const VERSION = 'v1alpha1';
export const API_VERSION = `${GROUP}/${VERSION}`;
export const FINALIZER = `${GROUP}/cleanup`;

export const LABELS = {
  fleet: `${GROUP}/fleet`,
  pool: `${GROUP}/pool`,
  provider: `${GROUP}/provider`,
  cloudfleetProvider: 'cfke.io/provider',
  arch: 'kubernetes.io/arch',
  capacityType: 'karpenter.sh/capacity-type',
  family: 'cfke.io/instance-family',
  instanceType: 'node.kubernetes.io/instance-type',
  region: 'topology.kubernetes.io/region',
  zone: 'topology.kubernetes.io/zone',
  accelerator: 'cfke.io/accelerator-name',
} as const;

/** A FleetNode's memory. It is kept in annotations because a restore from backup drops `status`. */
export const MARKS = {
  instanceId: `${GROUP}/instance-id`,
  group: `${GROUP}/group`,
  acceptedAt: `${GROUP}/accepted-at`,
  ranAt: `${GROUP}/ran-at`,
  joinedAt: `${GROUP}/joined-at`,
  launchFailure: `${GROUP}/launch-failure`,
  retiring: `${GROUP}/retiring`,
  drainSince: `${GROUP}/drain-since`,
  orphan: `${GROUP}/orphan`,
  boughtFor: `${GROUP}/bought-for`,
  batch: `${GROUP}/batch`,
  replaces: `${GROUP}/replaces`,
} as const;

/** On the pool that `autoProvision` made. Its value is the Fleet's name. */
export const AUTO_POOL_LABEL = `${GROUP}/auto-pool-of`;

export const TAINTS = {
  /** Set by the user data and lifted once the Node has all its labels, so that no workload lands early. */
  unregistered: `${GROUP}/unregistered`,
  /** Steers evicted pods to nodes that will stay, so that each pod moves once. */
  retiring: `${GROUP}/retiring`,
} as const;

/** On a Node: the labels, taints and cordon that the operator put there, and so may take away. */
export const MANAGED_ANNOTATION = `${GROUP}/managed`;
export const DO_NOT_DISRUPT = `${GROUP}/do-not-disrupt`;

/** Annotations that hold a pod's or a Node's machine, each with the value that does. */
export const HOLDING_ANNOTATIONS = [
  [DO_NOT_DISRUPT, 'true'],
  ['karpenter.sh/do-not-disrupt', 'true'],
  ['cluster-autoscaler.kubernetes.io/safe-to-evict', 'false'],
  ['cluster-autoscaler.kubernetes.io/scale-down-disabled', 'true'],
] as const;

/** Marks the API server's copy of a static pod. */
export const MIRROR_ANNOTATION = 'kubernetes.io/config.mirror';
