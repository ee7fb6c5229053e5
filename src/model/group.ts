// Managed node groups, in the words that every cloud's are translated to.
import type { Taint } from '../crds/fields.js';
import type { InstanceState } from './instance.js';
import type { Placement } from './offering.js';
import type { ProviderError } from './provider-error.js';

/** Work of the cloud's, during which it would refuse a write. */
export interface Operation {
  /** In the cloud's own words, such as `Upgrading`. It stays the same while the operation runs. */
  name: string;
  /** Where the cloud tells. Otherwise it counts from when we first saw it. */
  since?: number;
}

/** The cloud's side of the cluster that the operator runs in. */
export interface CloudCluster {
  /** `busy` and `stopped` are waited for, and nothing is written meanwhile. So is `unknown`, a state that is new to us. */
  state: 'running' | 'busy' | 'stopped' | 'unknown';
  /** The cloud's own word for the state. */
  cloudState: string;
  /** Undefined where the cloud does not tell. */
  healthy?: boolean;
  /** The control plane's version, such as 1.34 or 1.34.2. */
  version: string;
  /** What keeps it `busy`, where the cloud tells more than `cloudState`. */
  operation?: Operation;
  /** The cloud's word for its kind, for `GroupRules.mustKeep`. */
  kind?: string;
}

/** What the cloud puts on a group's Nodes at our request: without what it adds by itself. */
export interface NodeSettings {
  labels: Record<string, string>;
  taints: Taint[];
}

/** The placement is spelled as in the catalog. For a group that is not ours, it is a best effort. */
export interface Group extends Placement, NodeSettings {
  id: string;
  name: string;
  tags: Record<string, string>;
  /** The minor version of its nodes, such as 1.34. */
  version: string;
  /** How many members the cloud is set to keep. It is never a guess: if it cannot be read, the read fails. */
  size: number;
  /** The size below which it can only be deleted. Default: 0. */
  minSize?: number;
  /** `changing`: members are on their way in or out. `failed`: the cloud has given up filling it. */
  state: 'ready' | 'changing' | 'failed' | 'stopped' | 'deleting' | 'unknown';
  cloudState: string;
  message?: string;
  /** Set only while it blocks writes to this group. */
  operation?: Operation;
  /** Why it has fewer members than `size`, when `state` is `failed`. */
  failure?: ProviderError;
  /** The cloud's word for a special duty, for `GroupRules.mustKeep`. */
  role?: string;
  /** The provider's own, and handed back to it with each write: an ETag, or the body that a PUT repeats. */
  source?: unknown;
}

export interface GroupRef {
  name: string;
  /** Absent when no list has shown the group; it is then looked up by name. */
  id?: string;
}

/** A machine of a group. A slot that has no id yet is not a member: it shows as `size` being the larger. */
export interface Member {
  /** What `remove` and `getMember` take. It is unique in the cluster, and never changes. */
  id: string;
  /** A Node is matched by either of these, so give whichever is known for certain. */
  nodeName?: string;
  providerID?: string;
  resourceName?: string;
  /** Of the machine alone: `running` whether or not it has joined or is Ready, since Kubernetes is asked for that. */
  state: InstanceState;
  cloudState: string;
  message?: string;
  /** Why it will never start, when `state` is `failed`. */
  failure?: ProviderError;
  createdAt?: number;
}

/** How one cloud's groups differ from the others'. */
export interface GroupRules {
  /** A generated name is a lower-case letter, then letters and digits, and dashes if they are allowed. */
  name: { maxLength: number; dashes: boolean };
  /** More nodes than this are spread over several groups. */
  maxSize: number;
  /** `by-count`: the size can only be lowered, and the cloud picks who goes, nodes without pods first. */
  removal: 'by-id' | 'by-count';
  /** What `update` can change. After a change to the rest, Nodes are edited in place and new ones go to a new group. */
  updates: readonly (keyof NodeSettings)[];
  /** How many minor versions a new group may be behind the control plane. */
  versionsBehind: number;
  /** Why this group may not lose its last member, given the other groups that keep some. */
  mustKeep?(group: Group, others: readonly Group[], cluster: CloudCluster): string | undefined;
}
