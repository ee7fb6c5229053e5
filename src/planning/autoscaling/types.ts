import type { Taint } from '../../crds/fields.js';
import type { KubeletSettings } from '../../crds/template.js';
import type { CsiNode, DaemonSet, Node, Pod } from '../../model/kubernetes.js';
import type { Offering } from '../../model/offering.js';
import type { Problem } from '../../model/problem.js';
import type { Traits } from '../../model/traits.js';
import type { MachineLabels } from '../constraints.js';
import type { Allowance } from '../limits.js';
import type { Candidate } from '../offering-choice.js';
import type { PoolPolicy } from '../pool/policy.js';
import type { Cause, NodeLoad } from '../pool/types.js';
import type { NamespaceLabels } from '../scheduling/rules.js';
import type { Storage } from '../scheduling/volumes.js';
import type { ScalingPolicy } from './policy.js';

/** What a machine's Node is expected to be like. */
export interface Blueprint {
  /** Machines with the same key come out with the same allocatable. */
  key: string;
  size: Pick<Offering, 'provider' | 'cpu' | 'memoryBytes' | 'gpus' | 'accelerator' | 'diskBytes'>;
  traits: Traits;
  kubelet: KubeletSettings | undefined;
  labels: Record<string, string | undefined>;
  taints: readonly Taint[];
}

/** A FleetNode of any pool, or one that is about to be created. */
export interface Machine {
  name: string;
  pool: string;
  labels: MachineLabels;
  blueprint: Blueprint;
  price: number;
  node: Node | undefined;
  createdAt: number;
  joinedAt: number | undefined;
  joinTimeoutMs: number;
  /** Its launch failed, or its machine is off or gone. */
  lost: boolean;
  retiring: Cause | undefined;
  drainingSince: number | undefined;
  deleted: boolean;
  /** How many pods of each shape it was bought for, by the shape's id. */
  boughtFor: Readonly<Record<string, number>>;
  replaces: readonly string[];
  /** Why a drain could not start. */
  inspect(): NodeLoad;
}

export interface ScalingPool {
  name: string;
  fleet: string;
  policy: PoolPolicy & ScalingPolicy;
  /** The nodes that count towards `min` and `max`, those on order among them. */
  size: number;
  /** Cheapest first. */
  candidates: readonly Candidate[];
  blueprintOf(candidate: Candidate): Blueprint;
  /** Labels whose value is bought only for pods that mention the label, unless it is the given one. */
  usual: Readonly<Record<string, string>>;
  allowances: readonly Allowance[];
  /** Why nothing can be launched. */
  closed: (Problem & { transient?: boolean }) | undefined;
  /** It is paused or being deleted, so nothing is chosen for removal. */
  frozen: boolean;
  /** Why no pod may be moved to save money now. */
  repackGate: Problem | undefined;
}

/** The cluster at one moment. */
export interface Snapshot {
  now: number;
  pods: readonly Pod[];
  nodes: readonly Node[];
  machines: readonly Machine[];
  pools: readonly ScalingPool[];
  daemonSets: readonly DaemonSet[];
  storage: Storage;
  csiNode(name: string): CsiNode | undefined;
  namespaceLabels: NamespaceLabels;
  /** Changes with every edit to an autoscaled pool or its Fleet. */
  edition: string;
}

/** Something to tell a person about these pods. */
export interface Notice extends Problem {
  pods: readonly Pod[];
}
