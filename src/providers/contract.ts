import type { CloudAccounts } from '../crds/clouds/index.js';
import type { Template } from '../crds/template.js';
import type { Guest } from '../model/guest.js';
import type { Instance, InstanceRef } from '../model/instance.js';
import type { Architecture, Catalog, Placement } from '../model/offering.js';
import type { ErrorKind } from '../model/provider-error.js';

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
export interface Cloud {
  /** The settings that, with the credentials, tell one account from another. */
  accountKey(accounts: CloudAccounts): string;
  /** Makes no call. Throws a `credentials` error when the Secret lacks what the cloud needs. */
  connect(context: ProviderContext): MachineProvider;
  /** For a cloud with no default credential chain: a Secret's keys, from the variables that its own CLI reads. */
  ownCredentials?(env: NodeJS.ProcessEnv): ProviderContext['credentials'];
  guest(accounts: CloudAccounts, externalCloudProvider: boolean): Guest;
  /** Why this cloud can never honour these settings, where that can be told without a call. */
  refuses(accounts: CloudAccounts, template: Template): string | undefined;
}
