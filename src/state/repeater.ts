import { backoffMs } from '../kube/timing.js';

const RETRY = { firstMs: 500, maxMs: 30_000 };

/** Runs a read again and again, one run at a time. A run returns the delay to the next; a failed one backs off. */
export class Repeater {
  readonly #run: () => Promise<number | undefined>;
  readonly #signal: AbortSignal;
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Infinity;
  #running = false;
  #failures = 0;

  constructor(signal: AbortSignal, run: () => Promise<number | undefined>) {
    this.#signal = signal;
    this.#run = run;
  }

  /** Brings the next run forward, unless it is backing off. */
  within(delayMs: number): void {
    if (this.#failures === 0) this.#schedule(delayMs);
  }

  #schedule(delayMs: number): void {
    const dueAt = Date.now() + delayMs;
    if (dueAt >= this.#dueAt) return;
    this.#dueAt = dueAt;
    this.#arm();
  }

  #arm(): void {
    clearTimeout(this.#timer);
    if (this.#running || this.#dueAt === Infinity) return;
    this.#timer = setTimeout(() => void this.#fire(), Math.max(0, this.#dueAt - Date.now())).unref();
  }

  async #fire(): Promise<void> {
    if (this.#signal.aborted) return;
    this.#running = true;
    this.#dueAt = Infinity;
    try {
      const delayMs = await this.#run();
      this.#failures = 0;
      if (delayMs !== undefined) this.#schedule(delayMs);
    } catch {
      // The run has recorded its error where users see it.
      this.#dueAt = Date.now() + backoffMs(++this.#failures, RETRY);
    }
    this.#running = false;
    this.#arm();
  }
}
