// The operator's own state, built for a command from the caller's kubeconfig. Nothing in it can write.
import { setMaxListeners } from 'node:events';
import { PROVIDER_NAMES, type ProviderName } from '../crds/clouds/index.js';
import type { Fleet } from '../crds/fleet.js';
import { isStatus } from '../kube/api-error.js';
import { KubeClient } from '../kube/client.js';
import { loadConnection } from '../kube/connection.js';
import { pause } from '../kube/timing.js';
import { HOUR, MINUTE } from '../model/duration.js';
import { type FleetView, viewFleet } from '../state/fleet-view.js';
import { SECRETS } from '../state/resources.js';
import { openState, type State } from '../state/state.js';
import { createLogger } from '../telemetry/logger.js';
import { explainMissingCrds } from './read-objects.js';
import type { ReaderSettings } from './settings.js';

const CLOUD_PATIENCE_MS = MINUTE;
const LOOK_AGAIN_MS = 20;

type SecretData = Readonly<Record<string, string>>;

export interface ReadOptions extends ReaderSettings {
  kubeconfig?: string;
  /** By name, Secrets that are about to be applied. The cluster's own come first. */
  secrets?: ReadonlyMap<string, SecretData>;
}

export interface CloudNote {
  provider: ProviderName;
  /** It starts with the cloud's name. */
  message: string;
}

export interface FleetReading extends FleetView {
  /** Clouds whose catalog or machines could not be read, and why. */
  unreadable: CloudNote[];
  /** Clouds that the caller's own credentials opened, because the Fleet's Secret was not at hand. */
  borrowed: CloudNote[];
}

export interface ReadOnlyState extends State {
  /** Resolves once each of the Fleet's clouds has answered or failed. The Fleet need not be a stored one. */
  readFleet(fleet: Fleet): Promise<FleetReading>;
}

/** The cluster is listed once, before `use` is called. A cloud is called only by `readFleet`. */
export async function withReadOnlyState<T>(
  options: ReadOptions,
  use: (state: ReadOnlyState) => Promise<T>,
): Promise<T> {
  const client = new KubeClient(loadConnection(options.kubeconfig), { userAgent: 'nodefleet', beforeWrite: refuse });
  const secrets = new Secrets(client, options);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  try {
    const state = await openState({
      client,
      settings: { ...options, inventoryInterval: HOUR, unknownGrace: 0, launchGrace: 0 },
      logger: createLogger('warn', process.stderr),
      signal: closing.signal,
      beforeWrite: refuse,
      onCall: () => undefined,
      command: { secret: (name) => secrets.found.get(name), ownEnvironment: process.env },
    }).catch((error: unknown) => {
      throw explainMissingCrds(error);
    });
    return await use({ ...state, readFleet: (fleet) => readFleet(state, secrets, fleet) });
  } finally {
    closing.abort();
    client.close();
  }
}

function refuse(): never {
  throw new Error('this command only reads');
}

async function readFleet(state: State, secrets: Secrets, fleet: Fleet): Promise<FleetReading> {
  const secretOf = (provider: ProviderName) => fleet.spec[provider]?.credentialsSecretRef?.name;
  const names = [...PROVIDER_NAMES.map(secretOf), fleet.spec.bootstrap?.custom?.userDataSecretRef.name];
  await Promise.all(names.flatMap((name) => name ?? []).map((name) => secrets.read(name)));

  // The clock stands still for the view: the operator gives up on a slow cloud sooner than a command need.
  const askedAt = Date.now();
  const loading = () => viewFleet(state, fleet, askedAt).clouds.some((cloud) => cloud.loading);
  while (loading() && Date.now() < askedAt + CLOUD_PATIENCE_MS) await pause(LOOK_AGAIN_MS);

  const reading: FleetReading = { ...viewFleet(state, fleet, Date.now()), unreadable: [], borrowed: [] };
  for (const { provider, catalog, account, problem } of reading.clouds) {
    const lack = secrets.lacking.get(secretOf(provider) ?? '');
    const cause = problem?.message ?? `${provider}: no answer`;
    if (catalog && account?.listed) {
      if (lack) reading.borrowed.push({ provider, message: `${provider}: ${lack}, so your own credentials were used` });
    } else if (lack && problem?.reason === 'SecretNotFound') {
      reading.unreadable.push({ provider, message: `${provider}: ${lack}, and you have no credentials of your own` });
    } else {
      reading.unreadable.push({ provider, message: lack ? `${cause} (with your own credentials: ${lack})` : cause });
    }
  }
  return reading;
}

/** Reads Secrets by name, so that the caller needs the right to get only those that a Fleet names, or none. */
class Secrets {
  readonly found = new Map<string, SecretData>();
  /** Why the others are not at hand. */
  readonly lacking = new Map<string, string>();
  readonly #client: KubeClient;
  readonly #options: ReadOptions;

  constructor(client: KubeClient, options: ReadOptions) {
    this.#client = client;
    this.#options = options;
  }

  async read(name: string): Promise<void> {
    if (this.found.has(name) || this.lacking.has(name)) return;
    const { namespace, secrets } = this.#options;
    const stored = await this.#client.get(SECRETS, { namespace, name }).catch((error: unknown) => {
      if (!isStatus(error, 403)) throw error;
      return 'forbidden' as const;
    });
    const data = typeof stored === 'object' ? stored.data : secrets?.get(name);
    if (data) this.found.set(name, data);
    else if (stored) this.lacking.set(name, `you may not read Secret ${namespace}/${name}`);
    else this.lacking.set(name, `Secret ${namespace}/${name} does not exist`);
  }
}
