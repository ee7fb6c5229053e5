import pLimit, { type LimitFunction } from 'p-limit';
import type { FleetNodeSpec } from '../crds/fleetnode.js';
import { ApiError } from '../kube/api-error.js';
import { getOrCreate } from '../model/collections.js';
import type { MarkChanges } from '../model/marks.js';

/** A plan may hold hundreds of writes. Sent at once, they would stand in line before every other pool's. */
const IN_FLIGHT_PER_POOL = 2;

interface Entry {
  pool: string;
  /** What a FleetNode that is being created will count against limits. */
  reserves: FleetNodeSpec | undefined;
  marks?: MarkChanges;
  send: () => Promise<unknown>;
}

/**
 * Writes to FleetNodes that the cache does not show yet. An entry is made in the same tick as the plan that it comes
 * from, so two pools cannot both spend the last of a limit, and it is held until the write's outcome is known.
 * After an election the cache alone is the truth, so there is nothing to rebuild.
 */
export class Ledger {
  readonly #entries = new Map<string, Entry>();
  readonly #lines = new Map<string, LimitFunction>();
  readonly #orders = new Map<string, { terms: string; taken: boolean }>();

  /** `send` must be safe to repeat, and must put its result in the cache. */
  async write(name: string, entry: Entry): Promise<void> {
    this.#entries.set(name, entry);
    const line = getOrCreate(this.#lines, entry.pool, () => pLimit(IN_FLIGHT_PER_POOL));
    try {
      await line(entry.send);
      this.#entries.delete(name);
    } catch (error) {
      if (error instanceof ApiError && error.status < 500) {
        this.#entries.delete(name);
        if (entry.reserves) this.forgetOrder(name);
      }
      throw error;
    }
  }

  forget(pool: string): void {
    this.#lines.delete(pool);
  }

  /** Repeats a pool's writes whose outcome is unknown. A pool is not planned again until this succeeds. */
  async settle(pool: string): Promise<void> {
    for (const [name, entry] of this.#entries) if (entry.pool === pool) await this.write(name, entry);
  }

  reservations(fleet: string): [name: string, spec: FleetNodeSpec, marks: MarkChanges][] {
    return [...this.#entries].flatMap(([name, { reserves, marks = {} }]) =>
      reserves?.fleet === fleet ? [[name, reserves, marks]] : [],
    );
  }

  startsDrain(name: string): boolean {
    return Boolean(this.#entries.get(name)?.marks?.drainSince);
  }

  /** Notes a FleetNode that this process is creating, for which no launch can have been sent yet. */
  noteOrder(name: string, terms: string): void {
    this.#orders.set(name, { terms, taken: false });
  }

  /** True once for each such FleetNode. */
  takeUnlaunched(name: string): boolean {
    const order = this.#orders.get(name);
    if (!order || order.taken) return false;
    order.taken = true;
    return true;
  }

  /** The terms of its order. Undefined for an earlier process's order. */
  orderedUnder(name: string): string | undefined {
    return this.#orders.get(name)?.terms;
  }

  forgetOrder(name: string): void {
    this.#orders.delete(name);
  }
}
