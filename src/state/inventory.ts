import { getOrCreate } from '../model/collections.js';
import type { Instance } from '../model/instance.js';
import { TAGS } from '../model/tags.js';

/** The name of a machine's FleetNode. The tag survives a rename in the cloud's console. */
export const launchNameOf = (instance: Instance) => instance.tags[TAGS.node] ?? instance.name;

/** Only the launch's operation tells that a VM died, and a list does not read that. */
const diedUnlisted = ({ state, group }: Instance) => state === 'failed' && group === undefined;

interface Entry {
  /** `unlisted`: a list or a poll left it out, which proves nothing. `gone`: a direct read confirmed it. */
  seen: Instance | 'unlisted' | 'gone';
  name: string;
  /** When the read that this comes from was sent. */
  readAt: number;
}

const GONE_KEPT_MS = 15 * 60_000;

/** What one account's reads have shown. An answer never overwrites that of a read that was sent later. */
export class Inventory {
  readonly #entries = new Map<string, Entry>();
  readonly #idsByName = new Map<string, Set<string>>();
  readonly #onChange: (name: string) => void;

  constructor(onChange: (name: string) => void) {
    this.#onChange = onChange;
  }

  get size(): number {
    return this.#entries.size;
  }

  get(id: string): Instance | 'gone' | undefined {
    const seen = this.#entries.get(id)?.seen;
    return seen === 'unlisted' ? undefined : seen;
  }

  named(name: string): Instance[] {
    return [...(this.#idsByName.get(name) ?? [])].map((id) => this.get(id)).filter((seen) => typeof seen === 'object');
  }

  all(): Instance[] {
    return [...this.#entries.values()].map(({ seen }) => seen).filter((seen) => typeof seen === 'object');
  }

  saw(instance: Instance, readAt: number): void {
    const known = this.get(instance.id);
    if (typeof known === 'object' && diedUnlisted(known) && instance.state !== 'running') return;
    this.#put(instance.id, { seen: instance, name: launchNameOf(instance), readAt });
  }

  sawGone(id: string, name: string, readAt: number): void {
    this.#put(id, { seen: 'gone', name, readAt });
  }

  missed(id: string, readAt: number): void {
    const entry = this.#entries.get(id);
    if (typeof entry?.seen === 'object' && !diedUnlisted(entry.seen))
      this.#put(id, { ...entry, seen: 'unlisted', readAt });
  }

  listed(instances: readonly Instance[], readAt: number): void {
    const ids = new Set(instances.map(({ id }) => id));
    for (const instance of instances) this.saw(instance, readAt);
    for (const [id, entry] of this.#entries) {
      if (ids.has(id)) continue;
      this.missed(id, readAt);
      if (this.#entries.get(id) !== entry || readAt - entry.readAt < GONE_KEPT_MS) continue;
      this.#entries.delete(id);
      const namesakes = this.#idsByName.get(entry.name);
      if (namesakes?.delete(id) && namesakes.size === 0) this.#idsByName.delete(entry.name);
    }
  }

  #put(id: string, entry: Entry): void {
    const before = this.#entries.get(id);
    if (before && before.readAt > entry.readAt) return;
    this.#entries.set(id, entry);
    getOrCreate(this.#idsByName, entry.name, () => new Set()).add(id);
    if (summary(before) !== summary(entry)) this.#onChange(entry.name);
  }
}

function summary(entry: Entry | undefined): string | undefined {
  return typeof entry?.seen === 'object'
    ? `${entry.seen.cloudState} ${entry.seen.state} ${entry.seen.message} ${entry.seen.nodeName} ${entry.seen.providerID}`
    : entry?.seen;
}
