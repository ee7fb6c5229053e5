import { MINUTE, SECOND } from '../model/duration.js';
import type { Offering } from '../model/offering.js';
import type { ErrorKind, ErrorScope, ProviderError } from '../model/provider-error.js';

/** A launch, as far as a refusal's scope can tell launches apart. */
export type Order = Pick<Offering, 'instanceType' | 'family' | 'region' | 'zone' | 'capacityType'> & {
  template: string;
};

export interface SetAside {
  kind: ErrorKind;
  message: string;
  scope: ErrorScope;
  order: Order;
  until: number;
  strikes: number;
  /** A launch within its scope has been accepted since it lapsed. */
  workedSince: boolean;
}

const FIRST_MS = 15 * SECOND;
const LONGEST_MS = 5 * MINUTE;
const REMEMBERED_MS = 10 * MINUTE;

const covers = ({ scope, order }: SetAside, other: Order) => scope.every((key) => order[key] === other[key]);

/** One account's refused launches. Each keeps others within its scope from being tried for a while, longer if it repeats. */
export class SetAsides {
  readonly #entries = new Map<string, SetAside>();

  add(order: Order, { kind, message, scope }: ProviderError, now: number): void {
    const key = scope.map((member) => `${member}=${order[member]}`).join();
    const earlier = this.#entries.get(key);
    if (earlier && now < earlier.until) return;
    const strikes = (earlier?.strikes ?? 0) + 1;
    const until = now + Math.min(FIRST_MS * 2 ** (strikes - 1), LONGEST_MS);
    this.#entries.set(key, { kind, message, scope, order, until, strikes, workedSince: false });
  }

  worked(order: Order, now: number): void {
    for (const entry of this.#entries.values())
      if (now >= entry.until && covers(entry, order)) entry.workedSince = true;
  }

  blocking(order: Order, now: number): SetAside | undefined {
    return this.#remembered(now).find((entry) => now < entry.until && covers(entry, order));
  }

  untried(order: Order, now: number): boolean {
    return this.#remembered(now).some((entry) => !entry.workedSince && covers(entry, order));
  }

  /** Undefined when no refusal is remembered, so that thousands of offerings need not be asked about. */
  unlessEmpty(now: number): this | undefined {
    return this.#remembered(now).length > 0 ? this : undefined;
  }

  active(now: number): SetAside[] {
    return this.#remembered(now).filter(({ until }) => now < until);
  }

  #remembered(now: number): SetAside[] {
    for (const [key, { until }] of this.#entries) if (now > until + REMEMBERED_MS) this.#entries.delete(key);
    return [...this.#entries.values()];
  }
}
