import type { Group, GroupRules, Member, NodeSettings } from '../../model/group.js';
import type { Problem } from '../../model/problem.js';
import type { ProviderError } from '../../model/provider-error.js';

/** A FleetNode that is bound to a member. */
export interface Seat {
  id: string;
  /** A direct read confirmed that the member is gone. */
  gone: boolean;
  /** `drained`: it may be removed now. `removing`: the cloud has accepted that. */
  stage: 'staying' | 'retiring' | 'deleted' | 'drained' | 'removing';
  /** A FleetNode that waits was ordered in its place. That may show before its own stage does. */
  replaced?: boolean;
  /** It has no pod to evict. */
  idle: boolean;
  /** Its drain has only terminating pods left, within their grace periods. The cloud may count it as empty. */
  emptying?: boolean;
  /** Why it must not be lost, though it has none. */
  shield?: string;
}

export interface Roster {
  group: Group;
  /** `owner` is the FleetNode that the member's Node says it belongs to. */
  members: readonly (Member & { owner?: string })[];
  seats: readonly Seat[];
  /** It has been locked, or short of members, for longer than is usual. */
  stuck: boolean;
  /** Why it may not lose its last member. */
  mustKeep?: string;
}

/** Groups that are alike, and the FleetNodes that have no member yet. */
export interface Family {
  rules: Pick<GroupRules, 'maxSize' | 'removal' | 'updates'>;
  rosters: readonly Roster[];
  /** They want a machine, oldest first. */
  waiting: readonly string[];
  /** They no longer do, and stay until it is sure that none is coming for them. */
  withdrawn: readonly string[];
  /** Kubernetes cannot vouch that every Node of the pool has a FleetNode, so a slot may be a member that no list shows. */
  mayHideMembers: boolean;
  /** Undefined while the pool or its Fleet is absent. */
  settings: NodeSettings | undefined;
}

export type Step =
  | { kind: 'create'; count: number }
  | { kind: 'grow'; group: Group; from: number; count: number }
  | { kind: 'cancel'; group: Group; size: number }
  | { kind: 'remove'; group: Group; members: Member[] }
  | { kind: 'update'; group: Group; settings: NodeSettings }
  | { kind: 'delete'; group: Group; members: Member[] };

export interface FamilyPlan {
  bindings: { fleetNode: string; group: string; id: string }[];
  /** Most urgent first. Each assumes that no other is taken, so one is written and the family is planned again. */
  steps: Step[];
  /** Waiting FleetNodes that no group has a slot for. */
  unplaced: string[];
  /** Waiting FleetNodes whose slots the cloud has given up on. */
  failed: { fleetNode: string; failure: ProviderError }[];
  /** Withdrawn FleetNodes for which no machine is coming. */
  released: string[];
  /** By group, why it is not written. */
  blocked: Map<string, Problem>;
}
