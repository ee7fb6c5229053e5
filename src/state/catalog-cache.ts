import { MINUTE, SECOND } from '../model/duration.js';
import { type Catalog, placementKey } from '../model/offering.js';
import { messageOf } from '../model/problem.js';
import { Repeater } from './repeater.js';

const REFRESH_MS = 30 * MINUTE;
const PRICE_RETRY_MS = MINUTE;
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
  #doubted = false;
  #doubtMs = FIRST_DOUBT_MS;

  constructor(read: () => Promise<Catalog>, onChange: () => void, signal: AbortSignal) {
    this.#repeater = new Repeater(AbortSignal.any([signal, this.#stop.signal]), async () => {
      try {
        this.catalog = withLastPrices(await read(), this.catalog);
        this.error = undefined;
        this.#doubtMs = this.#doubted ? Math.min(2 * this.#doubtMs, REFRESH_MS) : FIRST_DOUBT_MS;
        this.#doubted = false;
        return this.catalog.priceProblem ? PRICE_RETRY_MS : REFRESH_MS;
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
