import type { CapacityType, Catalog, Offering, Placement } from '../../model/offering.js';
import { messageOf } from '../../model/problem.js';
import { GIB } from '../../model/quantity.js';
import type { Api } from './api.js';
import { METHODS } from './methods.js';
import { Prices } from './prices.js';
import { familyOf, PLATFORMS, type Shape, typeOf } from './shapes.js';

const CURRENCY = 'RUB';
/** Billing's ids for Compute Cloud, and for its GPUs. */
const SERVICES = ['dn22pas77ftg9h3f2djj', 'dn28okfvqh19eiue6l2m'];

export function placementOf(shape: Shape, zone: string, capacityType: CapacityType): Placement {
  return { provider: 'yandex', instanceType: typeOf(shape), region: zone.replace(/-[a-z]$/, ''), zone, capacityType };
}

export async function readCatalog(api: Api, zones: readonly string[]): Promise<Catalog> {
  try {
    const lists = SERVICES.map((id) => api.list(METHODS.listSkus, { currency: CURRENCY, filter: `serviceId="${id}"` }));
    const prices = new Prices((await Promise.all(lists)).flat(), Date.now());
    const offerings = offeringsIn(zones, prices);
    return prices.empty ? { offerings, priceProblem: 'none of its SKUs is recognised' } : { offerings };
  } catch (error) {
    return { offerings: offeringsIn(zones, new Prices([], 0)), priceProblem: messageOf(error) };
  }
}

function offeringsIn(zones: readonly string[], prices: Prices): Offering[] {
  return Object.entries(PLATFORMS).flatMap(([platform, { shapes, gpu, zones: soldIn }]) => {
    const places = zones.filter((zone) => soldIn?.test(zone) ?? true);
    return shapes.flatMap((size) => {
      const shape = { ...size, platform };
      return waysToBuy(shape, prices).flatMap(([capacityType, hourly]) =>
        places.map((zone) => ({
          ...placementOf(shape, zone, capacityType),
          family: familyOf(shape),
          arch: 'amd64' as const,
          cpu: shape.cores,
          memoryBytes: shape.memoryGiB * GIB,
          gpus: shape.gpus,
          ...(gpu && { accelerator: { name: gpu, maker: 'nvidia' } }),
          burstable: shape.fraction < 100,
          ...(hourly !== undefined && { price: { hourly, currency: CURRENCY } }),
        })),
      );
    });
  });
}

/** A platform that has a price, and none for preemptible VMs, has no such VMs. */
function waysToBuy(shape: Shape, prices: Prices): [CapacityType, number | undefined][] {
  const [regular, preemptible] = [prices.hourly(shape, 'on-demand'), prices.hourly(shape, 'spot')];
  const ways: [CapacityType, number | undefined][] = [['on-demand', regular]];
  return regular !== undefined && preemptible === undefined ? ways : [...ways, ['spot', preemptible]];
}
