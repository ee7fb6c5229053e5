import { MINUTE } from '../model/duration.js';
import { type Catalog, placementKey } from '../model/offering.js';
import { messageOf } from '../model/problem.js';
import { Repeater } from './repeater.js';

const REFRESH_MS = 30 * MINUTE;
const PRICE_RETRY_MS = MINUTE;

/** A catalog that is refreshed in the background. When a refresh fails, the last offerings and prices stay. */
export class CatalogCache {
  catalog: Catalog | undefined;
  /** Why there is no catalog, once a read has failed. */
  error: unknown;
  readonly askedAt = Date.now();
  usedAt = Date.now();
  readonly #stop = new AbortController();

  constructor(read: () => Promise<Catalog>, onChange: () => void, signal: AbortSignal) {
    new Repeater(AbortSignal.any([signal, this.#stop.signal]), async () => {
      try {
        this.catalog = withLastPrices(await read(), this.catalog);
        this.error = undefined;
        return this.catalog.priceProblem ? PRICE_RETRY_MS : REFRESH_MS;
      } catch (error) {
        if (this.catalog) this.catalog = { ...this.catalog, priceProblem: messageOf(error) };
        else this.error = error;
        throw error;
      } finally {
        onChange();
      }
    }).within(0);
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
