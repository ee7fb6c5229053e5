/** A token bucket, which is how most clouds meter an account. */
export class RateLimit {
  readonly burst: number;
  readonly perSecond: number;
  #tokens: number;
  #countedAt = performance.now();

  constructor(burst: number, perSecond: number) {
    this.burst = burst;
    this.perSecond = perSecond;
    this.#tokens = burst;
  }

  get remaining(): number {
    const now = performance.now();
    this.#tokens = Math.min(this.burst, this.#tokens + ((now - this.#countedAt) / 1000) * this.perSecond);
    this.#countedAt = now;
    return Math.floor(this.#tokens);
  }

  take(): boolean {
    if (this.remaining < 1) return false;
    this.#tokens--;
    return true;
  }
}
