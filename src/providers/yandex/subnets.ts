import { MINUTE } from '../../model/duration.js';
import { type ErrorScope, ProviderError } from '../../model/provider-error.js';
import { LookupCache } from '../lookup-cache.js';
import { type Api, unlessGone } from './api.js';
import { METHODS } from './methods.js';

/** Subnet ids by zone. */
type Zones = Map<string, string>;

const refuse = (message: string, scope: ErrorScope = ['template']) =>
  new ProviderError(message, { kind: 'invalid', scope });

/** A group is in one zone, and a subnet belongs to one, so subnets decide where nodes can be bought. */
export class Subnets {
  readonly #api: Api;
  readonly #clusterId: string;
  readonly #zones = new LookupCache<Zones>(10 * MINUTE);

  constructor(api: Api, clusterId: string) {
    this.#api = api;
    this.#clusterId = clusterId;
  }

  /** With no ids, the control plane's. The network's other subnets include the ranges that are reserved for pods. */
  byZone(ids: readonly string[] | undefined): Promise<Zones> {
    return this.#zones.get(ids?.join() ?? '', () => (ids ? this.#lookUp(ids) : this.#ofControlPlane()));
  }

  async in(zone: string, ids: readonly string[] | undefined): Promise<string> {
    const id = (await this.byZone(ids)).get(zone);
    if (id) return id;
    throw refuse(`none of the subnets ${ids?.join(', ') ?? 'of the control plane'} is in ${zone}`, [
      'zone',
      'template',
    ]);
  }

  async #ofControlPlane(): Promise<Zones> {
    const { master } = await this.#api.read(METHODS.getCluster, { id: this.#clusterId });
    const known = master.locations.filter(({ subnetId }) => subnetId);
    if (known.length === 0) throw refuse("Yandex does not tell the control plane's subnets: set yandex.subnetIds");
    return new Map(known.map(({ zoneId, subnetId }) => [zoneId, subnetId]));
  }

  async #lookUp(ids: readonly string[]): Promise<Zones> {
    const zones: Zones = new Map();
    for (const id of ids) {
      const subnet = await unlessGone(this.#api.read(METHODS.getSubnet, { id }));
      if (!subnet) throw refuse(`Yandex has no subnet ${id}`);
      const other = zones.get(subnet.zoneId);
      if (other) throw refuse(`the subnets ${other} and ${id} are both in ${subnet.zoneId}: give one for each zone`);
      zones.set(subnet.zoneId, id);
    }
    return zones;
  }
}
