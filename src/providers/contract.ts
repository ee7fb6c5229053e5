import type { CloudAccounts } from '../crds/clouds/index.js';
import type { Taint } from '../crds/fields.js';
import type { Template } from '../crds/template.js';
import type { CloudCluster, Group, GroupRef, GroupRules, Member, NodeSettings } from '../model/group.js';
import type { Guest } from '../model/guest.js';
import type { Instance, InstanceRef } from '../model/instance.js';
import type { Architecture, Catalog, Placement } from '../model/offering.js';
import type { ErrorKind, ProviderError } from '../model/provider-error.js';
import type { Traits } from '../model/traits.js';

/**
 * A provider translates and classifies, and decides nothing. It never retries a write, every failure is a
 * `ProviderError`, and one provider serves all the Fleets that share an account.
 */
export interface Reader {
  offerings(query: CatalogQuery): Promise<Catalog>;
  /** Every machine with this installation's tag: complete, or it throws. `regions` is for clouds that list by region. */
  inventory(regions: readonly string[]): Promise<Instance[]>;
  /** Uncached, and whatever the machine's tags. `gone` is the cloud's word, which may be wrong just after a launch. */
  get(ref: InstanceRef): Promise<Instance | 'gone'>;
  /** Reads machines that are changing, in as few calls as it can. It leaves out those that it cannot see. */
  poll(refs: readonly InstanceRef[]): Promise<Instance[]>;
}

export interface MachineProvider extends Reader {
  /** Resolves once the cloud has accepted. The same request again gives the same machine. */
  launch(request: LaunchRequest): Promise<Instance>;
  /** Resolves once the cloud has accepted, or when the machine is already gone. */
  terminate(instance: Instance): Promise<void>;
}

/**
 * One managed cluster's node groups. Reads are uncached, and a list is complete or it throws.
 *
 * Writes come one at a time, each with a group that was read a moment before, and resolve once the cloud has accepted.
 * Sizes are absolute, so a repeat is harmless. Another operation in the way, a stale ETag and a name that is taken are
 * all `busy`. A write never drains, and switches off the cloud's own autoscaler, repair and upgrade where it can.
 */
export interface GroupProvider extends Pick<Reader, 'offerings'> {
  cluster(): Promise<CloudCluster>;
  /** Every group of the cluster, ours or not. */
  groups(): Promise<Group[]>;
  getGroup(ref: GroupRef): Promise<Group | 'gone'>;
  /** A group that has gone has none. */
  members(group: Group): Promise<Member[]>;
  /** The most direct read that the cloud has. It confirms that a member which a list left out is gone. */
  getMember(group: Group, id: string): Promise<Member | 'gone'>;

  createGroup(spec: GroupSpec): Promise<Accepted>;
  /** Grows the group, or gives up slots that have no member. It changes nothing else. */
  resize(fresh: Group, size: number): Promise<Accepted>;
  /** Takes these members away, and lowers the size by as many. `by-count` clouds do only the latter. */
  remove(fresh: Group, drained: readonly Member[]): Promise<Accepted>;
  /** Changes those settings that `GroupRules.updates` names, and replaces no node. */
  update(fresh: Group, settings: NodeSettings): Promise<Accepted>;
  /** The group has no member, or only drained ones that `minSize` keeps. One that is already gone is no error. */
  deleteGroup(fresh: Group): Promise<Accepted>;
  /** For clouds where a write can fail later and leave no trace on the group. The error is returned, not thrown. */
  outcome?(operation: string): Promise<'running' | 'done' | ProviderError>;
}

export interface Accepted {
  /** What `outcome` takes. */
  operation?: string;
}

export interface GroupSpec extends Placement, NodeSettings, Omit<LaunchRequest, 'name' | 'userData'> {
  /** It follows `GroupRules.name`, and the same group always gets the same one. */
  name: string;
  size: number;
  /** A minor version, such as 1.34. */
  version: string;
  /**
   * The template's, and one of ours that keeps pods off a Node until it has its labels. A cloud that would put them
   * back once they are removed leaves ours out, and `refuses` the template's.
   */
  startupTaints: Taint[];
}

export interface CatalogQuery {
  /** The Fleet's cloud blocks; a provider reads its own. */
  accounts: CloudAccounts;
  /** The regions that the Fleet permits, other clouds' among them. Undefined permits all. */
  regions: readonly string[] | undefined;
}

export interface LaunchRequest extends Placement {
  /** A DNS label that starts with a letter. It is never used for a second launch. */
  name: string;
  arch: Architecture;
  gpus: number;
  diskBytes: number | undefined;
  /** The user's tags and ours. */
  tags: Record<string, string>;
  userData: string;
  /** What `Cloud.guest` was told when the user data was rendered. */
  externalCloudProvider?: boolean;
  accounts: CloudAccounts;
  template: Template;
}

export interface CloudCall {
  /** A fixed name such as `servers.create`; it becomes a metric label. */
  operation: string;
  result: 'ok' | ErrorKind;
  seconds: number;
  /** How long our own limiter held the call back. */
  waitedSeconds: number;
}

export interface ProviderContext {
  accounts: CloudAccounts;
  /** The keys and values of the Fleet's Secret, or undefined to use the pod's own identity. */
  credentials: Readonly<Record<string, string>> | undefined;
  /** The value of the installation tag. */
  installation: string;
  /** Base URLs by service name, in place of the clouds' own. */
  endpoints: Readonly<Record<string, string>>;
  /** How many times the cloud's standard request quota this account has. */
  quotaFactor: number;
  /** Aborts every call, waiting or under way. */
  signal: AbortSignal;
  /** Called just before each write is sent. It throws when this process may no longer write. */
  beforeWrite: () => void;
  onCall: (call: CloudCall) => void;
}

/** What a cloud's folder exports. */
export type Cloud = MachineCloud | GroupCloud;

interface CloudBasics {
  /** The settings that, with the credentials, tell one account from another. */
  accountKey(accounts: CloudAccounts): string;
  /** For a cloud with no default credential chain: a Secret's keys, from the variables that its own CLI reads. */
  ownCredentials?(env: NodeJS.ProcessEnv): ProviderContext['credentials'];
  /** Autoscaling plans with these until a real Node shows better. */
  traits?(machine: Placement & { cpu: number; memoryBytes: number }): Traits;
  /** Why this cloud can never honour these settings, where that can be told without a call. */
  refuses(accounts: CloudAccounts, template: Template): string | undefined;
}

export interface MachineCloud extends CloudBasics {
  groups?: undefined;
  /** Makes no call. Throws a `credentials` error when the Secret lacks what the cloud needs. */
  connect(context: ProviderContext): MachineProvider;
  guest(accounts: CloudAccounts, externalCloudProvider: boolean): Guest;
}

/** Its `accountKey` includes the cluster. It `refuses` each template field that it has no place for. */
export interface GroupCloud extends CloudBasics {
  groups: GroupRules;
  /** Makes no call. Throws a `credentials` error when the Secret lacks what the cloud needs. */
  connect(context: ProviderContext): GroupProvider;
}
