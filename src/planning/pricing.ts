import type { FleetSpec } from '../crds/fleet.js';
import type { FleetNodeSpec } from '../crds/fleetnode.js';
import type { Offering } from '../model/offering.js';

export interface Pricing {
  /** Undefined until some cloud has named a price. */
  currency: string | undefined;
  /** Currencies that are billed in and that the Fleet gives no rate for. Prices in them count as unknown. */
  unconverted: string[];
  convert(price: Offering['price']): number | undefined;
}

/** Without `pricing`, the Fleet's currency is the one that its clouds bill in, or USD where they differ. */
export function pricingOf(spec: FleetSpec['pricing'], billedIn: Iterable<string>): Pricing {
  const billed = [...new Set(billedIn)];
  const currency = spec?.currency ?? (billed.length > 1 ? 'USD' : billed[0]);
  const rateOf = (from: string) => {
    const rate = from === currency ? '1' : spec?.rates?.[from];
    return rate === undefined ? undefined : Number(rate);
  };
  return {
    currency,
    unconverted: billed.filter((from) => rateOf(from) === undefined).sort(),
    convert(price) {
      const rate = price && rateOf(price.currency);
      return price && rate !== undefined ? price.hourly * rate : undefined;
    },
  };
}

export function priceOf({ hourlyPrice, currency }: FleetNodeSpec): Offering['price'] {
  return hourlyPrice === undefined || currency === undefined ? undefined : { hourly: Number(hourlyPrice), currency };
}
