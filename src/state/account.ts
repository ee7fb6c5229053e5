import { getOrCreate } from '../model/collections.js';
import { MINUTE, SECOND } from '../model/duration.js';
import type { Instance, InstanceRef } from '../model/instance.js';
import type { Problem } from '../model/problem.js';
import type { CatalogQuery, MachineProvider } from '../providers/contract.js';
import { CatalogCache } from './catalog-cache.js';
import { cloudProblem } from './cloud-problem.js';
import { type GroupAccess, ManagedGroups } from './groups/managed-groups.js';
import { Inventory } from './inventory.js';
import { Repeater } from './repeater.js';
import { SetAsides } from './set-asides.js';
import { Streaks } from './streaks.js';

const MACHINES_PER_INTERVAL = 100;
const QUICKEST_POLL_MS = 250;
const SLOWEST_POLL_MS = 30 * SECOND;
export const UNUSED_MS = 10 * MINUTE;

export interface AccountOptions {
  name: string;
  provider: MachineProvider | GroupAccess;
  signal: AbortSignal;
  inventoryInterval: number;
  unknownGrace: number;
  /** Its catalogs, its health or what is set aside changed. */
  onChange: () => void;
  onMachine: (name: string) => void;
}

/** One cloud account, shared by every Fleet that uses it: a slow full list, and quick batched polls of what is changing. */
export class Account {
  readonly inventory: Inventory;
  readonly setAsides = new SetAsides();
  readonly streaks = new Streaks();
  readonly openedAt = Date.now();
  readonly #options: AccountOptions;
  readonly #reader: MachineProvider | ManagedGroups;
  readonly #catalogs = new Map<string, CatalogCache>();
  readonly #regions = new Set<string>();
  readonly #watched = new Map<string, { ref: InstanceRef; why: string; since: number; changed?: boolean }>();
  readonly #lister: Repeater;
  readonly #poller: Repeater;
  #listedRegions: ReadonlySet<string> | undefined;
  #failure: { since: number; problem: Problem } | undefined;

  constructor(options: AccountOptions) {
    this.#options = options;
    this.inventory = new Inventory((name) => {
      const watched = this.#watched.get(name);
      if (watched) watched.changed = true;
      options.onMachine(name);
    });
    const { provider } = options;
    this.#reader = 'rules' in provider ? new ManagedGroups(provider, this.inventory, options) : provider;
    this.#lister = new Repeater(options.signal, () => this.#list());
    this.#poller = new Repeater(options.signal, () => this.#poll());
    this.#lister.within(0);
  }

  /** Set on a cloud that sells machines only in managed groups. */
  get groups(): ManagedGroups | undefined {
    return this.#reader instanceof ManagedGroups ? this.#reader : undefined;
  }

  get provider(): MachineProvider {
    if (this.#reader instanceof ManagedGroups) throw new Error('only the group controller writes to managed groups');
    return this.#reader;
  }

  /** The inventory covers every region that has been asked about. */
  get listed(): boolean {
    return this.#listedRegions?.size === this.#regions.size;
  }

  /** Why reads fail now, however briefly they have. */
  get failure(): Problem | undefined {
    return this.#failure?.problem;
  }

  /** Why what we know can no longer be trusted: reads have failed for longer than the grace. */
  unreadable(now: number): Problem | undefined {
    return this.#failure && now >= this.#failure.since + this.#options.unknownGrace ? this.#failure.problem : undefined;
  }

  catalog(query: CatalogQuery): CatalogCache {
    const cache = getOrCreate(this.#catalogs, JSON.stringify(query), () => {
      const read = async () => {
        const catalog = await this.#reader.offerings(query);
        for (const { region } of catalog.offerings) this.cover(region);
        return catalog;
      };
      return new CatalogCache(read, this.#options.onChange, this.#options.signal);
    });
    cache.usedAt = Date.now();
    return cache;
  }

  cover(region: string): void {
    // A managed cluster is listed whole.
    if (this.groups || this.#regions.has(region)) return;
    this.#regions.add(region);
    this.#lister.within(0);
  }

  /** A direct read, which also corrects the inventory. */
  async read(ref: InstanceRef): Promise<Instance | 'gone'> {
    const readAt = Date.now();
    const seen = await this.#reader.get(ref);
    if (seen !== 'gone') this.inventory.saw(seen, readAt);
    else if (ref.id !== undefined) this.inventory.sawGone(ref.id, ref.name, readAt);
    return seen;
  }

  /**
   * Polls a machine, ever more slowly while `why` stays the same. Without a `why`, stops. One that has changed is left out
   * until this is called again, so that machines which wait their turn in a long queue cost no requests.
   */
  watch(ref: InstanceRef, why: string | undefined): void {
    if (why === undefined) return void this.#watched.delete(ref.name);
    const before = this.#watched.get(ref.name);
    this.#watched.set(ref.name, { ref, why, since: before?.why === why ? before.since : Date.now() });
    if (before?.why !== why || before.changed) this.#poller.within(QUICKEST_POLL_MS);
  }

  forget(name: string): void {
    this.#watched.delete(name);
  }

  async #list(): Promise<number> {
    const readAt = Date.now();
    const regions = new Set(this.#regions);
    const instances = await this.#noteFailure(this.#reader.inventory([...regions]));
    const news = !this.listed || this.#failure !== undefined;
    this.#listedRegions = regions;
    this.#failure = undefined;
    this.inventory.listed(instances, readAt);
    if (news) this.#options.onChange();
    this.#dropUnusedCatalogs(readAt);
    // A longer list comes less often, so that the share of the cloud's quota stays the same.
    return this.#options.inventoryInterval * Math.max(1, Math.ceil(instances.length / MACHINES_PER_INTERVAL));
  }

  async #poll(): Promise<number | undefined> {
    const watched = [...this.#watched.values()].filter(({ changed }) => !changed);
    if (watched.length === 0) return undefined;
    const readAt = Date.now();
    const instances = await this.#noteFailure(this.#reader.poll(watched.map(({ ref }) => ref)));
    const ids = new Set(instances.map(({ id }) => id));
    for (const instance of instances) this.inventory.saw(instance, readAt);
    for (const { ref } of watched) if (ref.id !== undefined && !ids.has(ref.id)) this.inventory.missed(ref.id, readAt);
    // A group is watched under its own name, until it has gone.
    for (const { ref } of watched) if (ref.name === ref.group && !this.groups?.named(ref.group)) this.forget(ref.name);
    const youngest = watched.reduce((latest, { since }) => Math.max(latest, since), 0);
    return Math.min(Math.max((readAt - youngest) / 5, 2 * QUICKEST_POLL_MS), SLOWEST_POLL_MS);
  }

  /** Only a complete list ends a failure. */
  async #noteFailure<T>(read: Promise<T>): Promise<T> {
    try {
      return await read;
    } catch (error) {
      const first = this.#failure === undefined;
      const problem = cloudProblem(this.#options.name, error);
      // Messages carry request ids; keeping the first keeps statuses from being rewritten at each retry.
      if (problem.reason !== this.#failure?.problem.reason) {
        this.#failure = { since: this.#failure?.since ?? Date.now(), problem };
        this.#options.onChange();
      }
      if (first) {
        this.#lister.within(SECOND);
        setTimeout(this.#options.onChange, this.#options.unknownGrace + 10).unref();
      }
      throw error;
    }
  }

  #dropUnusedCatalogs(now: number): void {
    for (const [key, cache] of this.#catalogs) {
      if (now - cache.usedAt < UNUSED_MS) continue;
      cache.close();
      this.#catalogs.delete(key);
    }
  }
}
