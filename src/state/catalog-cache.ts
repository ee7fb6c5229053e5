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
  /** Why there is no catalog, once a read has failed. */
  error: unknown;
  readonly askedAt = Date.now();
  usedAt = Date.now();
  readonly #stop = new AbortController();
  readonly #repeater: Repeater;
  #latest: Catalog | undefined;
  #awaitsPrices = false;
  #priceFailures = 0;
  #doubted = false;
  #doubtMs = FIRST_DOUBT_MS;

  constructor(read: () => Promise<Catalog>, onChange: () => void, signal: AbortSignal) {
    this.#repeater = new Repeater(AbortSignal.any([signal, this.#stop.signal]), async () => {
      try {
        const latest = await read();
        if (!lacksPrices(latest)) this.#awaitsPrices = false;
        else if (!this.#latest) this.#awaitPrices(onChange);
        this.#latest = withLastPrices(latest, this.#latest);
        this.#priceFailures = latest.priceProblem ? this.#priceFailures + 1 : 0;
        this.error = undefined;
        this.#doubtMs = this.#doubted ? Math.min(2 * this.#doubtMs, REFRESH_MS) : FIRST_DOUBT_MS;
        this.#doubted = false;
        return latest.priceProblem ? backoffMs(this.#priceFailures, PRICE_RETRY) : REFRESH_MS;
      } catch (error) {
        if (this.#latest) this.#latest = { ...this.#latest, priceProblem: messageOf(error) };
        else this.error = error;
        throw error;
      } finally {
        onChange();
      }
    });
    this.#repeater.within(0);
  }

  get catalog(): Catalog | undefined {
    return this.#awaitsPrices ? undefined : this.#latest;
  }

  /** It lacks what a pool needs, perhaps only for a moment. It is read again soon, and ever less so while that lasts. */
  doubt(): void {
    this.#doubted = true;
    this.#repeater.within(this.#doubtMs);
  }

  close(): void {
    this.#stop.abort();
  }

  #awaitPrices(onGiveUp: () => void): void {
    this.#awaitsPrices = true;
    setTimeout(() => {
      this.#awaitsPrices = false;
      onGiveUp();
    }, FIRST_PRICES_MS).unref();
  }
}

const lacksPrices = ({ priceProblem, offerings }: Catalog) =>
  priceProblem !== undefined && offerings.some(({ price }) => !price);

function withLastPrices(latest: Catalog, last: Catalog | undefined): Catalog {
  if (!latest.priceProblem || !last) return latest;
  const prices = new Map(last.offerings.map((offering) => [placementKey(offering), offering.price]));
  const offerings = latest.offerings.map((offering) => ({
    ...offering,
    price: offering.price ?? prices.get(placementKey(offering)),
  }));
  return { ...latest, offerings };
}
