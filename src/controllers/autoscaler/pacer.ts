import { SECOND } from '../../model/duration.js';
import type { RecheckAt } from '../../state/controller.js';

/** A lone pod waits only to see whether others follow it. A stream of pods is cut into batches. */
const QUIET_MS = 60;
const LONGEST_BATCH_MS = SECOND;
/** Larger purchases are cheaper, so both times stretch once a stream has shown itself, until it pauses. */
const STREAM = { leastPods: 10, stretch: 4, endsAfterMs: 2 * SECOND };
/** Other changes are gathered for this long, or for longer where that keeps planning to a small share of a CPU. */
const GATHER_MS = 300;
const REST_PER_WORK = 10;

/** Decides when the next plan is made. Nothing is due while nothing changes. */
export class Pacer {
  readonly #wake: (afterMs: number) => void;
  /** The pods that have appeared since the last plan and are still without a node. */
  readonly #arrivals = new Set<string>();
  #firstArrivalAt = 0;
  #lastArrivalAt = 0;
  #changeDueAt: number | undefined;
  #recheckAt: RecheckAt;
  #lastTookMs = 0;
  #stretch = 1;

  constructor(wake: (afterMs: number) => void) {
    this.#wake = wake;
  }

  podWaits(uid: string): void {
    if (Date.now() > this.#lastArrivalAt + STREAM.endsAfterMs) this.#stretch = 1;
    this.#lastArrivalAt = Date.now();
    if (this.#arrivals.size === 0) {
      this.#firstArrivalAt = this.#lastArrivalAt;
      this.#wake(QUIET_MS);
    }
    this.#arrivals.add(uid);
  }

  /** Most pods are bound within moments, and then call for no plan of their own. */
  podLeftQueue(uid: string): void {
    this.#arrivals.delete(uid);
  }

  /** `urgent` is for what may leave pending pods without the node that they were to get, or offer them one. */
  changed(urgent = false): void {
    const waitMs = urgent ? QUIET_MS : Math.max(GATHER_MS, this.#lastTookMs * REST_PER_WORK);
    if (Date.now() + waitMs >= (this.#changeDueAt ?? Infinity)) return;
    this.#changeDueAt = Date.now() + waitMs;
    this.#wake(waitMs);
  }

  dueAt(): number | undefined {
    const longestMs = LONGEST_BATCH_MS * this.#stretch;
    const batchEndsAt = Math.min(this.#lastArrivalAt + QUIET_MS * this.#stretch, this.#firstArrivalAt + longestMs);
    // No other reason cuts a batch short, since a plan for part of it would buy dearer.
    if (this.#arrivals.size > 0) return Math.min(batchEndsAt, this.#otherDueAt() + longestMs);
    return Number.isFinite(this.#otherDueAt()) ? this.#otherDueAt() : undefined;
  }

  async run(plan: () => Promise<RecheckAt>): Promise<void> {
    const startedAt = Date.now();
    if (this.#arrivals.size > 0) this.#stretch = this.#arrivals.size >= STREAM.leastPods ? STREAM.stretch : 1;
    this.#arrivals.clear();
    this.#changeDueAt = undefined;
    // If the plan fails, it is due again.
    this.#recheckAt = startedAt;
    this.#recheckAt = await plan();
    this.#lastTookMs = Date.now() - startedAt;
  }

  #otherDueAt(): number {
    return Math.min(this.#changeDueAt ?? Infinity, this.#recheckAt ?? Infinity);
  }
}
