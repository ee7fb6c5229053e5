import { MINUTE, SECOND } from '../model/duration.js';
import { type CapacityType, type Placement, placementKey } from '../model/offering.js';

/** One type in three zones is an everyday shortage, and the next type is still worth asking for. */
const LEAST_REFUSALS = 4;
/** Where refusals come quickly, asking costs little, and the next offering is usually far cheaper than another cloud's. */
const LEAST_MS = 750;
const PASSED_OVER_MS = 30 * SECOND;
const REMEMBERED_MS = MINUTE;

type Attempt = Placement & { pool: string };

export interface Streak {
  pool: string;
  capacityType: CapacityType;
  refused: Set<string>;
  /** The latest refusal's. */
  message: string;
  since: number;
  until: number;
  passedOver: boolean;
  /** An offering that was accepted after the latest refusal. It may yet fail, and then the streak goes on. */
  accepted?: string;
}

const keyOf = (pool: string, capacityType: CapacityType) => `${pool}/${capacityType}`;

/**
 * The offerings that one account has refused a pool in a row. Each refusal speaks of one offering, so without this a
 * pool would ask a cloud that is out of stock, or out of spot, for hundreds of them before it turned to another.
 */
export class Streaks {
  readonly #streaks = new Map<string, Streak>();

  refused(attempt: Attempt, message: string, now: number): void {
    const { pool, capacityType } = attempt;
    const offering = placementKey(attempt);
    const earlier = this.#current(now).get(keyOf(pool, capacityType));
    const broken = earlier?.accepted !== undefined && earlier.accepted !== offering;
    // Launches that were sent together fail one by one.
    if (earlier?.refused.has(offering) && earlier.accepted !== offering) return;

    const { refused, since } = earlier && !broken ? earlier : { refused: new Set<string>(), since: now };
    refused.add(offering);
    const passedOver = refused.size >= LEAST_REFUSALS && now >= since + LEAST_MS;
    const until = now + (passedOver ? PASSED_OVER_MS : REMEMBERED_MS);
    this.#streaks.set(keyOf(pool, capacityType), { pool, capacityType, refused, message, since, until, passedOver });
  }

  accepted(attempt: Attempt): void {
    const streak = this.#streaks.get(keyOf(attempt.pool, attempt.capacityType));
    if (streak) streak.accepted = placementKey(attempt);
  }

  /** Those that no launch has broken. */
  running(now: number): Streak[] {
    return [...this.#current(now).values()].filter(({ accepted }) => accepted === undefined);
  }

  #current(now: number): Map<string, Streak> {
    for (const [key, { until }] of this.#streaks) if (now >= until) this.#streaks.delete(key);
    return this.#streaks;
  }
}
