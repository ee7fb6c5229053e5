// Billing prices cores, memory and GPUs, and only a SKU's name says of which platform.
import type { CapacityType } from '../../model/offering.js';
import type { Sku } from './methods.js';
import { PLATFORMS, type Shape } from './shapes.js';

const STREET_PRICE = 1;
const UNITS: Record<string, string> = { vcpu: 'core*hour', ram: 'gbyte*hour', gpu: 'gpus*hour' };
/** Commitments, reserved pools and dedicated hosts are worded otherwise, and match nothing. */
const NAME = /^(.+?) (?:(\d+)% )?(vcpu|ram|gpu)( preemptible(?: instances?| vms?)?| прерываемые вм)?$/;

const plain = (name: string) =>
  name
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}%]+/gu, ' ')
    .trim();

/** Versions include prices that have ended, and ones that are announced. */
function priceAt({ pricingVersions }: Sku, now: number): number {
  const current = pricingVersions
    .filter(({ type, effectiveTime }) => type === STREET_PRICE && (effectiveTime ?? 0) <= now)
    .sort((a, b) => (a.effectiveTime ?? 0) - (b.effectiveTime ?? 0))
    .at(-1);
  // Earlier rates are free allowances.
  return Number(current?.pricingExpressions[0]?.rates.at(-1)?.unitPrice);
}

export class Prices {
  readonly #rates = new Map<string, number>();

  constructor(skus: readonly Sku[], now: number) {
    for (const sku of skus) {
      const [, owner = '', fraction = '100', part = '', preemptible] = NAME.exec(plain(sku.name)) ?? [];
      const platform = Object.entries(PLATFORMS).find(([, each]) => each.sku.test(owner))?.[0];
      const rate = priceAt(sku, now);
      if (!platform || sku.pricingUnit !== UNITS[part] || !(rate > 0)) continue;
      const key = `${platform}/${preemptible ? 'spot' : 'on-demand'}/${part === 'vcpu' ? fraction : part}`;
      // Where two SKUs claim a part, the dearer one keeps a cost limit true.
      this.#rates.set(key, Math.max(rate, this.#rates.get(key) ?? 0));
    }
  }

  get empty(): boolean {
    return this.#rates.size === 0;
  }

  /** Undefined unless every part has a price. */
  hourly({ platform, cores, fraction, memoryGiB, gpus }: Shape, capacityType: CapacityType): number | undefined {
    const rate = (part: string | number) => this.#rates.get(`${platform}/${capacityType}/${part}`) ?? NaN;
    const total = cores * rate(fraction) + memoryGiB * rate('ram') + (gpus > 0 ? gpus * rate('gpu') : 0);
    return Number.isNaN(total) ? undefined : Number(total.toFixed(9));
  }
}
