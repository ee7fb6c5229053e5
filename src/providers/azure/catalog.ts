import { MINUTE } from '../../model/duration.js';
import type { Architecture, CapacityType, Catalog, Offering } from '../../model/offering.js';
import { ProviderError } from '../../model/provider-error.js';
import { MIB } from '../../model/quantity.js';
import { LookupCache } from '../lookup-cache.js';
import type { Api } from './api.js';
import { pageOf, type Price, pricePage, sku, type Sku } from './wire.js';

/** The zone label of a node that is in no availability zone. */
export const NO_ZONE = '0';
const FEWEST_CPUS = 2;
/** The price list is long, so the account's Fleets share one reading. */
const PRICES_KEPT_MS = 25 * MINUTE;

const ARCHITECTURES = new Map<string | undefined, Architecture>([
  ['x64', 'amd64'],
  ['Arm64', 'arm64'],
]);

/** Newer sizes have the model in their name. */
const OLDER_GPUS = new Map([
  ['NCsv3', 'V100'],
  ['NCrsv3', 'V100'],
  ['NDrsv2', 'V100'],
  ['NDasrv4', 'A100'],
  ['NVsv3', 'M60'],
  ['NVasv4', 'MI25'],
]);
const AMD_GPUS = /^(MI\d+X?|V620|V710)$/;

type Prices = Map<string, Price>;

const priceKey = (size: string, capacityType: CapacityType) => `${size.toLowerCase()} ${capacityType}`;

export const zoneOf = (region: string, number: string | undefined) => (number ? `${region}-${number}` : NO_ZONE);

/** The series, as Azure's documents name it: Dsv5 for Standard_D4s_v5. */
export const familyOf = (size: string) => size.replace(/^Standard_([A-Z]+)\d+(-\d+)?/, '$1').replaceAll('_', '');

export const isBurstable = (size: string) => size.startsWith('Standard_B');

export class CatalogReader {
  readonly #api: Api;
  readonly #subscription: string;
  readonly #prices = new LookupCache<Prices>(PRICES_KEPT_MS);

  constructor(api: Api, subscription: string) {
    this.#api = api;
    this.#subscription = subscription;
  }

  async read(region: string): Promise<Catalog> {
    const [sizes, prices] = await Promise.all([
      this.#readSizes(region),
      this.#prices.get(region, () => this.#readPrices(region)).catch((error: ProviderError) => error),
    ]);
    const known = prices instanceof Map ? prices : undefined;
    return {
      offerings: sizes.flatMap((size) => offeringsOf(size, region, known)),
      ...(prices instanceof Error && { priceProblem: `the retail prices cannot be read: ${prices.message}` }),
    };
  }

  async #readSizes(region: string): Promise<Sku[]> {
    const skus = await this.#api.list({
      operation: 'skus.list',
      limiter: this.#api.budgets.compute,
      path: `${this.#subscription}/providers/Microsoft.Compute/skus`,
      query: { 'api-version': '2021-07-01', $filter: `location eq '${region}'` },
      schema: pageOf(sku),
      deadlineMs: 2 * MINUTE,
    });
    return skus.filter(({ resourceType }) => resourceType === 'virtualMachines');
  }

  async #readPrices(region: string): Promise<Prices> {
    const rows = await this.#api.list({
      operation: 'prices.list',
      service: 'azure-prices',
      limiter: this.#api.budgets.prices,
      path: '/api/retail/prices',
      query: {
        $filter: `serviceName eq 'Virtual Machines' and priceType eq 'Consumption' and armRegionName eq '${region}'`,
      },
      schema: pricePage,
    });
    return linuxPrices(rows, Date.now());
  }
}

/** A size has rows for Windows, Cloud Services and Batch too, and may have some for other dates. */
export function linuxPrices(rows: readonly Price[], now: number): Prices {
  const startOf = (row: Price) => Date.parse(row.effectiveStartDate);
  const inForce = rows
    .filter(({ productName, skuName }) => !/Windows|Cloud ?Services|Low Priority/i.test(`${productName} ${skuName}`))
    .filter((row) => row.unitOfMeasure === '1 Hour' && row.retailPrice > 0 && startOf(row) <= now)
    .sort((a, b) => startOf(a) - startOf(b));
  return new Map(
    inForce.map((row) => [priceKey(row.armSkuName, row.skuName.endsWith(' Spot') ? 'spot' : 'on-demand'), row]),
  );
}

export function offeringsOf(
  { name, capabilities, restrictions, locationInfo }: Sku,
  region: string,
  prices?: Prices,
): Offering[] {
  const facts = new Map(capabilities.map((capability) => [capability.name, capability.value]));
  const arch = ARCHITECTURES.get(facts.get('CpuArchitectureType'));
  // A constrained size, such as E8-2s, has fewer than its name says.
  const cpu = Number(facts.get('vCPUsAvailable') ?? facts.get('vCPUs'));
  const memoryBytes = Math.floor(Number(facts.get('MemoryGB')) * 1024) * MIB;
  const isForSale = !restrictions.some(({ type }) => type === 'Location');
  if (!arch || !isForSale || !(cpu >= FEWEST_CPUS && memoryBytes > 0)) return [];

  const closed = restrictions.flatMap(({ restrictionInfo }) => restrictionInfo?.zones ?? []);
  const open = locationInfo.flatMap(({ zones }) => zones).filter((zone) => !closed.includes(zone));
  const zones = open.length > 0 ? open.map((zone) => zoneOf(region, zone)) : [NO_ZONE];
  const capacityTypes: CapacityType[] =
    facts.get('LowPriorityCapable') === 'True' ? ['on-demand', 'spot'] : ['on-demand'];
  const family = familyOf(name);
  const gpus = Number(facts.get('GPUs') ?? 0);
  const model =
    gpus > 0
      ? (/_([A-Z]+\d+[A-Z]*)_v\d+$/.exec(name.slice('Standard_'.length))?.[1] ?? OLDER_GPUS.get(family))
      : undefined;
  const size = {
    provider: 'azure' as const,
    instanceType: name,
    region,
    family,
    arch,
    cpu,
    memoryBytes,
    gpus,
    ...(model && { accelerator: { name: model, maker: AMD_GPUS.test(model) ? 'amd' : 'nvidia' } }),
    burstable: isBurstable(name),
  };
  return capacityTypes.flatMap((capacityType) => {
    const row = prices?.get(priceKey(name, capacityType));
    const price = row && { price: { hourly: row.retailPrice, currency: row.currencyCode } };
    return zones.map((zone) => ({ ...size, zone, capacityType, ...price }));
  });
}
