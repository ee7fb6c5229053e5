import type { KubeletConfig, Taint } from '../kubelets/kubelet-config.js';
import type { Machine, MachineSpec } from './machine.js';
import { Refusal } from './refusal.js';

export interface GroupSpec extends Pick<
  MachineSpec,
  'id' | 'name' | 'type' | 'region' | 'zone' | 'capacityType' | 'tags' | 'diskGiB'
> {
  size: number;
  /** A minor version, such as 1.34. */
  version: string;
  labels: Record<string, string>;
  taints: Taint[];
  startupTaints?: Taint[];
  maxPods?: number;
  /** The create request as it came over the wire. */
  request: unknown;
}

/** A place in a group that has no machine. Its id becomes the machine's. */
export interface Slot {
  id: string;
  /** Why the cloud has given up filling it. A later growth tries again. */
  failure?: Refusal;
}

export interface SimulatedGroup extends GroupSpec {
  createdAt: number;
  /** Rises with every write: the stuff of ETags. */
  revision: number;
  /** The machines that count towards `size`. With the slots, they add up to it. */
  machines: Machine[];
  slots: Slot[];
  /** Machines that no longer count, and still exist. */
  leaving: Machine[];
  /** The latest write, until the group has come to rest. */
  operation?: GroupWrite;
  /** Someone else's. It has a size, and no simulated machines. */
  foreign?: boolean;
}

/** An accepted write, which is also its operation. */
export interface GroupWrite {
  id: number;
  kind: 'create' | 'resize' | 'remove' | 'update' | 'delete';
  group: SimulatedGroup;
  /** The size that it left the group with. */
  size: number;
  request: unknown;
  startedAt: number;
  endedAt?: number;
  failure?: Refusal;
}

/** Where one cloud's groups differ from the others'. */
export interface GroupHabits {
  /** Which writes a running operation refuses. */
  locks: 'cluster' | 'group' | 'nothing';
  /** A machine that vanishes is replaced. Otherwise the size drops. */
  refills: boolean;
  maxSize: number;
  /** A quota, so `unthrottled` lifts it. */
  maxGroups: number;
  /** A machine's id in the cloud's format, from a number that is never given twice. */
  machineId(group: SimulatedGroup, number: number): string;
  /** How a machine shows in Kubernetes. The labels and taints are those that the cloud adds by itself. */
  node(
    group: SimulatedGroup,
    machineId: string,
  ): { name: string; providerID: string } & Partial<Pick<KubeletConfig, 'labels' | 'taints'>>;
}

/** A "no" that only groups have. A front that does not tell these apart answers with a server error. */
export class GroupRefusal extends Refusal {
  readonly rule: 'locked' | 'cluster-busy' | 'cluster-stopped' | 'name-taken' | 'too-many-groups' | 'too-large';
  /** What holds the lock. */
  readonly blocker: GroupWrite | undefined;

  constructor(rule: GroupRefusal['rule'], blocker?: GroupWrite) {
    super('unavailable');
    this.rule = rule;
    this.blocker = blocker;
  }
}
