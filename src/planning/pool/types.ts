import type { Phase } from '../../crds/status.js';
import type { Problem } from '../../model/problem.js';
import type { MachineLabels } from '../constraints.js';
import type { Allowance, Usage } from '../limits.js';
import type { Candidate } from '../offering-choice.js';
import type { PoolPolicy } from './policy.js';

/** Removals that only save money. They force nothing, and are taken back when the node is needed after all. */
const SAVING_CAUSES = ['Empty', 'Repacked'] as const;
export const isSaving = (cause: Cause | undefined): cause is (typeof SAVING_CAUSES)[number] =>
  SAVING_CAUSES.some((saving) => saving === cause);

/** How long a swap has, from its launch until the nodes that it replaces have gone. */
export const swapLasts = (joinTimeoutMs: number) => 2 * joinTimeoutMs;

export const REPAIR_CAUSES = ['Missing', 'Stopped', 'NotReady', 'Preempted'] as const;

/** Why a node goes. */
export const CAUSES = [
  ...REPAIR_CAUSES,
  ...SAVING_CAUSES,
  'LaunchFailed',
  'NeverJoined',
  'Outdated',
  'Expired',
  'Deleted',
  'ScaleDown',
  'PoolDeleted',
] as const;
export type Cause = (typeof CAUSES)[number];

export interface Retirement {
  cause: Cause;
  detail: string;
}

export interface PlanNode {
  name: string;
  labels: MachineLabels;
  usage: Usage;
  /** When it was ordered or, if the cloud kept it waiting, when it got its machine. */
  createdAt: number;
  phase: Phase;
  phaseSince: number;
  /** The cloud has accepted its launch. */
  accepted: boolean;
  /** It has been available at least once. */
  joined: boolean;
  /** It is READY and not being drained. */
  available: boolean;
  cordoned: boolean;
  /** Its Node is Ready this instant, whatever `phase` last said. */
  nodeReady: boolean;
  launchFailure?: string;
  /** What keeps its order from being placed or filled. */
  launchWait?: string;
  /** What keeps its machine from joining, beyond the time that a boot takes. */
  joinWait?: string;
  /** Why it no longer satisfies the spec. */
  outdated?: string;
  /** The nodes that it was launched to take over from. */
  replaces?: readonly string[];
  /** Its FleetNode has been deleted. */
  deleting: boolean;
  /** It has the permission to drain. */
  draining?: { cause: Cause; drained: boolean; waiting?: Problem };
  /** Why the operator may not choose to remove it, whatever the cause. */
  untouchable?: Problem;
}

/** What runs on a node. Only candidates for removal are inspected, which keeps planning cheap at rest. */
export interface NodeLoad {
  pods: number;
  hostsOperator: boolean;
  /** A pod's volume can only follow it within the zone. */
  boundToZone: boolean;
  localVolume?: Problem;
  doNotDisrupt?: Problem;
  /** A PodDisruptionBudget that would refuse an eviction now. */
  budget?: Problem;
  /** Why no drain may start at all: its cloud cannot be used, or it is the operator's last home. */
  barrier?: Problem;
}

/** What the pool can buy now. */
export interface Market {
  /** Cheapest first. `untried` ones failed lately and have not been seen to work since. */
  candidates: readonly (Candidate & { untried?: boolean })[];
  /** Why nothing can be launched, when that is so. `transient` passes within seconds. */
  closed?: Problem & { transient?: boolean };
}

/** A node that the autoscaler wants. */
export interface Order {
  candidate: Candidate;
  reason: 'PendingPods' | 'Spare' | 'Repacked';
  detail: string;
  /** How many pods of each shape it is for, by the shape's id. */
  boughtFor: Readonly<Record<string, number>>;
  replaces: readonly string[];
  /** The nodes of one batch start to take pods together. */
  batch?: string;
}

/** What the autoscaler asks of a pool. The pool's limits and budgets decide how much of it happens. */
export interface Recommendation {
  orders: Order[];
  /** Nodes that are not needed, in the order in which they should go. */
  releases: Map<string, Retirement>;
  /** Released nodes that are needed after all. */
  recalls: Set<string>;
}

export interface Scaling extends Recommendation {
  min: number;
  max: number;
}

export interface PoolState {
  now: number;
  policy: PoolPolicy;
  desired: number;
  /** Set while the pool is autoscaled. */
  scaling?: Scaling;
  /** The pool is being deleted, and `desired` is 0. */
  deleting: boolean;
  nodes: readonly PlanNode[];
  inspect(name: string): NodeLoad;
  market: Market;
  allowances: readonly Allowance[];
  /** Why rollout and age may not start anything now: a window, or the pool ahead. */
  rolloutGate?: Problem;
  /** Why no drain may start now, whatever its cause. */
  drainGate?: Problem;
  /** Since when some node has been outdated or expired. */
  rolloutSince?: number;
  /** When mass failure last ended; repair timers start again from there. */
  recoveredAt?: number;
  joinFailures?: JoinFailureCount;
}

export interface JoinFailureCount {
  count: number;
  lastAt: number;
  node: string;
}

export interface Launch {
  candidate: Candidate;
  replaces?: Retirement & { node: string };
  order?: Order;
}

export interface PoolPlan {
  launches: Launch[];
  /** The autoscaler's orders that wait for a later plan. */
  postponed: Order[];
  /** Every node that is on its way out, with the reason. A node that is not here has no mark. */
  retiring: Map<string, Retirement>;
  /** Nodes that get the permission to drain. */
  drains: string[];
  /** Nodes that lose it, because they are wanted after all. */
  reprieves: string[];
  /** Drained nodes whose FleetNodes are to be deleted. */
  deletions: string[];
  joinFailures?: JoinFailureCount;
  repairHalted?: Problem;
  /** The one thing that the pool waits on. Absent when it is as wanted. */
  waiting?: Problem;
  /** Why outdated nodes are left alone for now. It does not make the pool unready. */
  deferred?: Problem;
  recheckAt?: number;
}

export const NO_LOAD: NodeLoad = { pods: 0, hostsOperator: false, boundToZone: false };
