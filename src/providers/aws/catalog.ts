import {
  DescribeInstanceTypeOfferingsCommand,
  DescribeInstanceTypesCommand,
  DescribeRegionsCommand,
} from '@aws-sdk/client-ec2';
import type { AwsAccount } from '../../crds/clouds/aws.js';
import { MINUTE } from '../../model/duration.js';
import type { Catalog, Offering } from '../../model/offering.js';
import { ProviderError } from '../../model/provider-error.js';
import { MIB } from '../../model/quantity.js';
import type { CatalogQuery } from '../contract.js';
import { hasCode } from '../errors.js';
import { LookupCache } from '../lookup-cache.js';
import type { Api } from './api.js';
import { Prices, spotKey, type PriceList } from './prices.js';
import { ARCHITECTURES, type Settings } from './settings.js';
import { instanceType, page, region as regionItem, typeOffering, type InstanceType } from './wire.js';

const BOOTABLE = [
  { Name: 'supported-virtualization-type', Values: ['hvm'] },
  { Name: 'supported-root-device-type', Values: ['ebs'] },
];

type Shape = Omit<Offering, 'region' | 'zone' | 'capacityType' | 'price'>;

export class CatalogReader {
  readonly #api: Api;
  readonly #settings: Settings;
  readonly #prices: Prices;
  readonly #types = new LookupCache<Map<string, InstanceType>>(6 * 60 * MINUTE);

  constructor(api: Api, settings: Settings) {
    this.#api = api;
    this.#settings = settings;
    this.#prices = new Prices(api);
  }

  async read({ accounts: { aws = {} }, regions: permitted }: CatalogQuery): Promise<Catalog> {
    const regions = (await this.#regions(aws)).filter((region) => permitted?.includes(region) ?? true);
    const denials: unknown[] = [];
    const catalogs = await Promise.all(
      regions.map((region) =>
        this.#readRegion(aws, region).catch((error: unknown): Catalog => {
          // Organisations commonly forbid most regions, and nobody asked for this one by name.
          if (aws.regions || permitted || !hasCode(error, 'UnauthorizedOperation')) throw error;
          denials.push(error);
          return { offerings: [] };
        }),
      ),
    );
    const offerings = catalogs.flatMap((catalog) => catalog.offerings);
    if (offerings.length === 0 && denials.length > 0) throw denials[0];
    if (offerings.length === 0 && regions.length > 0) {
      throw invalid(`AWS has no subnet to launch into in ${regions.join(', ')}: list subnetIds in aws.regions`);
    }
    const priceProblem = catalogs.find((catalog) => catalog.priceProblem)?.priceProblem;
    return { offerings, ...(priceProblem && { priceProblem }) };
  }

  async #regions(account: AwsAccount): Promise<string[]> {
    const found = await this.#api.list({
      operation: 'ec2:DescribeRegions',
      region: this.#api.home,
      schema: page('Regions', regionItem),
      send: ({ ec2 }, options) => ec2.send(new DescribeRegionsCommand({}), options),
    });
    const enabled = found.map(({ RegionName }) => RegionName).sort();
    const listed = account.regions?.map(({ name }) => name) ?? enabled;
    const unknown = listed.find((name) => !enabled.includes(name));
    if (unknown) throw invalid(`the account has no enabled region ${unknown}; it has ${enabled.join(', ')}`);
    return listed;
  }

  async #readRegion(account: AwsAccount, region: string): Promise<Catalog> {
    const zones = new Set((await this.#settings.subnets(account, region)).map((one) => one.AvailabilityZone));
    if (zones.size === 0) return { offerings: [] };

    const problems: string[] = [];
    const orNothing = (kind: string, prices: Promise<PriceList>) =>
      prices.catch((error: unknown) => {
        if (!(error instanceof ProviderError)) throw error;
        problems.push(`${kind} prices in ${region} could not be read: ${error.message}`);
        return undefined;
      });
    const [types, sold, onDemand, spot] = await Promise.all([
      this.#types.get(region, () => this.#readTypes(region)),
      this.#readSold(region),
      orNothing('on-demand', this.#prices.onDemand(region)),
      orNothing('spot', this.#prices.spot(region)),
    ]);

    const offerings = sold.flatMap(({ InstanceType: name, Location: zone }) => {
      const type = types.get(name);
      const shape = type && zones.has(zone) && shapeOf(type);
      if (!shape) return [];
      const hourlyBy = { 'on-demand': onDemand?.get(name), spot: spot?.get(spotKey(name, zone)) };
      return (['on-demand', 'spot'] as const).flatMap((capacityType): Offering[] => {
        const hourly = hourlyBy[capacityType];
        const noMarket = capacityType === 'spot' && spot !== undefined && hourly === undefined;
        if (noMarket || !type.SupportedUsageClasses.includes(capacityType)) return [];
        return [{ ...shape, region, zone, capacityType, ...(hourly && { price: { hourly, currency: 'USD' } }) }];
      });
    });
    return { offerings, priceProblem: problems.sort()[0] };
  }

  async #readTypes(region: string): Promise<Map<string, InstanceType>> {
    const types = await this.#api.list({
      operation: 'ec2:DescribeInstanceTypes',
      region,
      schema: page('InstanceTypes', instanceType),
      send: ({ ec2 }, options, NextToken) =>
        ec2.send(new DescribeInstanceTypesCommand({ Filters: BOOTABLE, MaxResults: 100, NextToken }), options),
    });
    return new Map(types.map((type) => [type.InstanceType, type]));
  }

  #readSold(region: string) {
    const query = { LocationType: 'availability-zone' as const, MaxResults: 1000 };
    return this.#api.list({
      operation: 'ec2:DescribeInstanceTypeOfferings',
      region,
      schema: page('InstanceTypeOfferings', typeOffering),
      send: ({ ec2 }, options, NextToken) =>
        ec2.send(new DescribeInstanceTypeOfferingsCommand({ ...query, NextToken }), options),
    });
  }
}

const invalid = (message: string) => new ProviderError(message, { kind: 'invalid', scope: ['template'] });

/** Undefined for a type that runs neither architecture, such as a Mac. */
export function shapeOf(type: InstanceType): Shape | undefined {
  const supported = type.ProcessorInfo.SupportedArchitectures;
  const arch = (['amd64', 'arm64'] as const).find((candidate) => supported.includes(ARCHITECTURES[candidate]));
  if (!arch) return undefined;
  const gpu = type.GpuInfo?.Gpus.find(({ Count }) => Count > 0);
  return {
    provider: 'aws',
    instanceType: type.InstanceType,
    family: type.InstanceType.replace(/\..*$/, ''),
    arch,
    cpu: type.VCpuInfo.DefaultVCpus,
    memoryBytes: type.MemoryInfo.SizeInMiB * MIB,
    gpus: gpu?.Count ?? 0,
    // The name becomes a label's value, and AWS writes some with spaces.
    ...(gpu && { accelerator: { name: gpu.Name.replaceAll(/[^\w.]+/g, '-'), maker: gpu.Manufacturer.toLowerCase() } }),
    burstable: type.BurstablePerformanceSupported,
  };
}
