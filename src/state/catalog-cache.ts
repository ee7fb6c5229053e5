import { backoffMs } from '../kube/timing.js';
import { MINUTE, SECOND } from '../model/duration.js';
import { type Catalog, placementKey } from '../model/offering.js';
import { messageOf } from '../model/problem.js';
import { Repeater } from './repeater.js';

const REFRESH_MS = 30 * MINUTE;
const PRICE_RETRY = { firstMs: SECOND, maxMs: MINUTE };
/** What is bought without prices may be far from the cheapest, and stays. So the first catalog waits this long for them. */
const FIRST_PRICES_MS = 5 * SECOND;
const FIRST_DOUBT_MS = 15 * SECOND;

/** A catalog that is refreshed in the background. When a refresh fails, the last offerings and prices stay. */
export class CatalogCache {
  catalog: Catalog | undefined;
  /** Why there is no catalog, once a read has failed. */
  error: unknown;
  readonly askedAt = Date.now();
  usedAt = Date.now();
  readonly #stop = new AbortController();
  readonly #repeater: Repeater;
  #priceFailures = 0;
  #doubted = false;
  #doubtMs = FIRST_DOUBT_MS;

  constructor(read: () => Promise<Catalog>, onChange: () => void, signal: AbortSignal) {
    this.#repeater = new Repeater(AbortSignal.any([signal, this.#stop.signal]), async () => {
      try {
        const latest = await read();
        const awaitsPrices = latest.priceProblem && !this.catalog && Date.now() < this.askedAt + FIRST_PRICES_MS;
        if (!awaitsPrices) this.catalog = withLastPrices(latest, this.catalog);
        this.#priceFailures = latest.priceProblem ? this.#priceFailures + 1 : 0;
        this.error = undefined;
        this.#doubtMs = this.#doubted ? Math.min(2 * this.#doubtMs, REFRESH_MS) : FIRST_DOUBT_MS;
        this.#doubted = false;
        return latest.priceProblem ? backoffMs(this.#priceFailures, PRICE_RETRY) : REFRESH_MS;
      } catch (error) {
        if (this.catalog) this.catalog = { ...this.catalog, priceProblem: messageOf(error) };
        else this.error = error;
        throw error;
      } finally {
        onChange();
      }
    });
    this.#repeater.within(0);
  }

  /** It lacks what a pool needs, perhaps only for a moment. It is read again soon, and ever less so while that lasts. */
  doubt(): void {
    this.#doubted = true;
    this.#repeater.within(this.#doubtMs);
  }

  close(): void {
    this.#stop.abort();
  }
}

function withLastPrices(latest: Catalog, last: Catalog | undefined): Catalog {
  if (!latest.priceProblem || !last) return latest;
  const prices = new Map(last.offerings.map((offering) => [placementKey(offering), offering.price]));
  const offerings = latest.offerings.map((offering) => ({
    ...offering,
    price: offering.price ?? prices.get(placementKey(offering)),
  }));
  return { ...latest, offerings };
}
