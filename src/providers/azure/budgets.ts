// Azure meters each kind of call by itself.
import pLimit from 'p-limit';
import { getOrCreate } from '../../model/collections.js';
import { ProviderError } from '../../model/provider-error.js';
import { Limiter } from '../limiter.js';

const POOL_PUTS = { burst: 20, perSecond: 1 / 60 };

/** One token takes seconds here, so calls that competed for it would be refused where a queue only makes them wait. */
class QueuedLimiter extends Limiter {
  readonly #queue = pLimit(1);

  override take(_urgent: boolean, signal: AbortSignal): Promise<void> {
    return this.#queue(() => super.take(true, signal));
  }
}

class PoolLimiter extends Limiter {
  override async take(urgent: boolean, signal: AbortSignal): Promise<void> {
    await super.take(urgent, signal).catch((error: unknown) => {
      if (!(error instanceof ProviderError)) throw error;
      const message = 'the agent pool has used its write budget, and changes to it are gathered until that refills';
      throw new ProviderError(message, { kind: 'throttled', scope: [], retryAfterMs: error.retryAfterMs });
    });
  }
}

export class Budgets {
  readonly cluster: Limiter;
  readonly operations: Limiter;
  readonly poolReads: Limiter;
  readonly removals: Limiter;
  readonly compute: Limiter;
  readonly prices: Limiter;
  readonly #puts = new Map<string, Limiter>();
  readonly #quotaFactor: number;

  constructor(quotaFactor: number) {
    this.#quotaFactor = quotaFactor;
    this.cluster = new QueuedLimiter({ burst: 60, perSecond: 1 }, quotaFactor);
    this.operations = new QueuedLimiter({ burst: 200, perSecond: 2 }, quotaFactor);
    // These two share 60, then one a second. They are kept apart so that no read holds up a removal.
    this.poolReads = new QueuedLimiter({ burst: 40, perSecond: 0.8 }, quotaFactor);
    this.removals = new Limiter({ burst: 20, perSecond: 0.2 }, quotaFactor);
    // Cautious figures of our own.
    this.compute = new QueuedLimiter({ burst: 200, perSecond: 2 }, quotaFactor);
    this.prices = new QueuedLimiter({ burst: 60, perSecond: 1 }, quotaFactor);
  }

  putsOn(pool: string): Limiter {
    return getOrCreate(this.#puts, pool, () => new PoolLimiter(POOL_PUTS, this.#quotaFactor));
  }

  forget(pool: string): void {
    this.#puts.delete(pool);
  }
}
