// What the user wants, and a loop that applies it as Flux or Argo CD would.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Json, rawApi } from '../test/support/raw-api.js';

export type Api = ReturnType<typeof rawApi>;

const keyOf = ({ kind, metadata }: Json) => `${kind} ${metadata.namespace ?? 'default'}/${metadata.name}`;

export class Git {
  /** While this is set, nothing is applied. */
  suspended = false;
  readonly #api: Api;
  readonly #manifests = new Map<string, Json>();
  readonly #revisedAt = new Map<string, number>();
  /** Keys whose latest change the cluster does not have yet, oldest first, each with what made it so. */
  readonly #pending = new Map<string, object>();
  #syncing: Promise<void> = Promise.resolve();
  lastError: unknown;

  constructor(api: Api) {
    this.#api = api;
  }

  get isSynced(): boolean {
    return this.#pending.size === 0;
  }

  list(kind: string): Json[] {
    return [...this.#manifests.values()].filter((manifest) => manifest.kind === kind);
  }

  find(kind: string, name: string): Json {
    return this.list(kind).find(({ metadata }) => metadata.name === name);
  }

  revisedAt(pool: string): number {
    return this.#revisedAt.get(pool) ?? 0;
  }

  put(manifest: Json): void {
    const before = this.#manifests.get(keyOf(manifest));
    if (before?.spec?.template?.revision !== manifest.spec?.template?.revision)
      this.#revisedAt.set(manifest.metadata.name, Date.now());
    this.#manifests.set(keyOf(manifest), manifest);
    this.#pending.set(keyOf(manifest), {});
  }

  /** Does nothing to an object that is not there. */
  edit(kind: string, name: string, change: (spec: Json) => void): void {
    const manifest = structuredClone(this.find(kind, name));
    if (!manifest) return;
    change(manifest.spec);
    if (!isDeepStrictEqual(manifest, this.find(kind, name))) this.put(manifest);
  }

  remove(manifest: Json): void {
    this.#manifests.delete(keyOf(manifest));
    this.#pending.set(keyOf(manifest), {});
  }

  /** Resolves once no write is under way. */
  async suspend(): Promise<void> {
    this.suspended = true;
    await this.#syncing;
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (!this.suspended) await (this.#syncing = this.#sync());
      await sleep(100);
    }
  }

  async #sync(): Promise<void> {
    for (const [key, change] of this.#pending) {
      if (this.suspended) return;
      const [kind, name] = key.split(' ');
      const manifest = this.#manifests.get(key);
      try {
        const [applied] = manifest ? await this.#api.apply(manifest) : [await this.#api.delete(kind, name)];
        // An object that is on its way out is made again once it has gone.
        if (!applied?.metadata.deletionTimestamp && this.#pending.get(key) === change) this.#pending.delete(key);
      } catch (error) {
        this.lastError = error;
      }
    }
  }
}
