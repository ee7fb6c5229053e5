import { setMaxListeners } from 'node:events';
import type { CloudAccounts, ProviderName } from '../crds/clouds/index.js';
import { messageOf, type Problem } from '../model/problem.js';
import { shortHash } from '../model/tags.js';
import type { Cloud, CloudCall, ProviderContext } from '../providers/contract.js';
import { loadCloud } from '../providers/registry.js';
import { Account, UNUSED_MS } from './account.js';
import { cloudProblem } from './cloud-problem.js';

type Credentials = ProviderContext['credentials'];

export interface CloudsOptions extends Pick<
  ProviderContext,
  'installation' | 'endpoints' | 'quotaFactor' | 'signal' | 'beforeWrite'
> {
  namespace: string;
  /** The same object for as long as the Secret is unchanged. */
  secret: (name: string) => Credentials;
  /** A command's environment. Given this, the caller's own credentials stand in for a Secret that is not at hand. */
  ownEnvironment?: NodeJS.ProcessEnv;
  inventoryInterval: number;
  unknownGrace: number;
  onCall(provider: ProviderName | 'cloudfleet', call: CloudCall): void;
}

/** With neither an account nor a problem, the cloud's code is still loading. */
export interface Access {
  cloud?: Cloud;
  account?: Account;
  /** Why nothing may be launched. An account beside it runs on the last credentials that the Secret held. */
  problem?: Problem;
}

/** A Secret and settings, and the account that they open. */
interface Binding {
  credentials: Credentials;
  accountKey: string;
  usedAt: number;
}

/** Finds the account behind a Fleet's cloud block. Fleets with the same credentials share one. */
export class Clouds {
  readonly #options: CloudsOptions;
  readonly #modules = new Map<ProviderName, Cloud | Problem | 'loading'>();
  readonly #bindings = new Map<string, Binding>();
  readonly #accounts = new Map<string, { account: Account; stop: AbortController }>();
  readonly #changeListeners: ((provider: ProviderName) => void)[] = [];
  readonly #machineListeners: ((name: string) => void)[] = [];

  constructor(options: CloudsOptions) {
    this.#options = options;
  }

  /** An account's health, catalog or set-asides changed. */
  onChange(listener: (provider: ProviderName) => void): void {
    this.#changeListeners.push(listener);
  }

  /** What the cloud shows of the machine with this launch name changed. */
  onMachine(listener: (name: string) => void): void {
    this.#machineListeners.push(listener);
  }

  access(provider: ProviderName, accounts: CloudAccounts): Access {
    const cloud = this.#module(provider);
    if (cloud === 'loading') return {};
    if ('reason' in cloud) return { problem: cloud };

    const secretName = accounts[provider]?.credentialsSecretRef?.name;
    const identity = `${provider}/${cloud.accountKey(accounts)}`;
    const bindingKey = `${identity}/${secretName}`;
    const bound = this.#bindings.get(bindingKey);
    if (bound) bound.usedAt = Date.now();
    const lastGood = bound && this.#accounts.get(bound.accountKey)?.account;

    const { ownEnvironment } = this.#options;
    const stored = secretName === undefined ? undefined : this.#options.secret(secretName);
    const credentials = stored ?? (ownEnvironment && cloud.ownCredentials?.(ownEnvironment));
    if (secretName !== undefined && !credentials && (!ownEnvironment || cloud.ownCredentials)) {
      const message = `${provider}: Secret ${this.#options.namespace}/${secretName} does not exist`;
      return { cloud, account: lastGood, problem: { reason: 'SecretNotFound', message } };
    }
    if (lastGood && bound.credentials === credentials) return { cloud, account: lastGood };
    try {
      const accountKey = `${identity}/${shortHash(JSON.stringify(credentials ?? null), 32)}`;
      const account =
        this.#accounts.get(accountKey)?.account ?? this.#open(accountKey, provider, cloud, accounts, credentials);
      this.#bindings.set(bindingKey, { credentials, accountKey, usedAt: Date.now() });
      this.closeUnused();
      return { cloud, account };
    } catch (error) {
      return { cloud, account: lastGood, problem: cloudProblem(provider, error, secretName) };
    }
  }

  /** What calls need that belong to no account. */
  callContext(service: 'cloudfleet') {
    const { endpoints, quotaFactor, signal, beforeWrite } = this.#options;
    const onCall = (call: CloudCall) => this.#options.onCall(service, call);
    return { endpoints, quotaFactor, signal, beforeWrite, onCall };
  }

  /** Stops reading accounts that nothing has asked for lately, or whose credentials were replaced. */
  closeUnused(): void {
    for (const [key, { usedAt }] of this.#bindings) if (Date.now() - usedAt > UNUSED_MS) this.#bindings.delete(key);
    const used = new Set([...this.#bindings.values()].map(({ accountKey }) => accountKey));
    for (const [key, { stop }] of this.#accounts) {
      if (used.has(key)) continue;
      stop.abort();
      this.#accounts.delete(key);
    }
  }

  #module(provider: ProviderName): Cloud | Problem | 'loading' {
    if (!this.#modules.has(provider)) {
      this.#modules.set(provider, 'loading');
      void loadCloud(provider)
        .catch((error: unknown) => ({
          reason: 'CloudUnavailable',
          message: `${provider}: ${messageOf(error)}`,
          stalled: true,
        }))
        .then((loaded) => {
          this.#modules.set(provider, loaded);
          this.#changed(provider);
        });
    }
    return this.#modules.get(provider) ?? 'loading';
  }

  #open(key: string, name: ProviderName, cloud: Cloud, accounts: CloudAccounts, credentials: Credentials): Account {
    const { installation, endpoints, quotaFactor, beforeWrite, inventoryInterval, unknownGrace } = this.#options;
    const stop = new AbortController();
    const signal = AbortSignal.any([this.#options.signal, stop.signal]);
    setMaxListeners(0, signal);
    const onCall = (call: CloudCall) => this.#options.onCall(name, call);
    const context = { accounts, credentials, installation, endpoints, quotaFactor, signal, beforeWrite, onCall };
    const account = new Account({
      name,
      provider: cloud.groups
        ? { provider: cloud.connect(context), rules: cloud.groups, installation }
        : cloud.connect(context),
      signal,
      inventoryInterval,
      unknownGrace,
      onChange: () => this.#changed(name),
      onMachine: (machine) => this.#machineListeners.forEach((listener) => listener(machine)),
    });
    this.#accounts.set(key, { account, stop });
    return account;
  }

  #changed(provider: ProviderName): void {
    for (const listener of this.#changeListeners) listener(provider);
  }
}
