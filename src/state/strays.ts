import type { Instance } from '../model/instance.js';
import type { Node } from '../model/kubernetes.js';
import { markOf } from '../model/marks.js';
import type { Offering } from '../model/offering.js';
import { TAGS, tagValue } from '../model/tags.js';
import type { Account } from './account.js';
import type { FleetView } from './fleet-view.js';
import { adoptionNames } from './groups/membership.js';
import { launchNameOf } from './inventory.js';
import type { State } from './state.js';

/** A machine with this installation's and this Fleet's tags that no FleetNode stands for. */
export interface Stray {
  name: string;
  instance: Instance;
  account: Account;
  /** The name of its pool, if that exists. */
  pool: string | undefined;
  node: Node | undefined;
  /** Its name belongs to a FleetNode that has another machine. */
  duplicate: boolean;
  /** Undefined for a type that is no longer sold. */
  offering: Offering | undefined;
}

export function findStrays({ cluster, installation }: State, { fleet, clouds }: FleetView): Stray[] {
  const fleetTag = tagValue(fleet.metadata.name);
  const pools = new Map(
    cluster.pools.byIndex('fleet', fleet.metadata.name).map(({ metadata }) => [tagValue(metadata.name), metadata.name]),
  );
  return clouds.flatMap(({ account, catalog }) => {
    if (!account) return [];
    const nameOfMember = account.groups && adoptionNames(cluster, fleet.metadata.name, account.groups);
    return account.inventory.all().flatMap((instance) => {
      const { tags, state, id, providerID, instanceType, zone, capacityType } = instance;
      if (tags[TAGS.installation] !== installation || tags[TAGS.fleet] !== fleetTag || state === 'deleting') return [];
      const pool = pools.get(tags[TAGS.pool] ?? '');
      const name = nameOfMember ? nameOfMember(instance, pool) : launchNameOf(instance);
      if (name === undefined) return [];
      const fleetNode = cluster.fleetNodes.get(name);
      if (fleetNode && (markOf(fleetNode, 'instanceId') ?? id) === id) return [];
      const node = fleetNode ? cluster.nodes.byIndex('providerID', providerID)[0] : cluster.nodeOf(name, instance);
      const ofType = catalog?.offerings.filter((offering) => offering.instanceType === instanceType) ?? [];
      const [elsewhere] = ofType;
      const offering =
        ofType.find((candidate) => candidate.zone === zone && candidate.capacityType === capacityType) ??
        (elsewhere && { ...elsewhere, region: instance.region, zone, capacityType, price: undefined });
      return [
        {
          name,
          instance,
          account,
          pool,
          node,
          duplicate: fleetNode !== undefined,
          offering,
        },
      ];
    });
  });
}
