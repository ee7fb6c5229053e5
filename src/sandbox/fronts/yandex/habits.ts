import { z } from 'zod';
import type { GroupHabits, GroupSpec, SimulatedGroup } from '../../cloud/group.js';
import { REGION } from './catalog.js';

export const CLUSTER_ID = 'cat0example';
export const FOLDER_ID = 'b1g0example';

/** The control plane is in the first three zones. */
export const SUBNETS = new Map([
  ['e9b0example', `${REGION}-a`],
  ['e2l0example', `${REGION}-b`],
  ['fl80example', `${REGION}-d`],
  ['e9b1example', `${REGION}-a`],
]);

export const idOf = (prefix: string, number: number) => `${prefix}${String(number).padStart(17, '0')}`;
export const operationId = (number: number) => idOf('cat', number);
export const instanceGroupId = ({ id }: GroupSpec) => id.replace(/^cat/, 'cl1');

const named = z.object({ nodeTemplate: z.object({ name: z.string() }) });

function nodeName(group: SimulatedGroup, machineId: string): string {
  const number = Number(machineId.slice(3));
  const shortId = [3, 2, 1, 0]
    .map((place) => String.fromCodePoint(97 + (Math.floor(number / 26 ** place) % 26)))
    .join('');
  const pattern = (named.parse(group.request).nodeTemplate.name || '{instance_group.id}-{instance.short_id}')
    .replaceAll('{instance_group.id}', instanceGroupId(group))
    .replaceAll('{instance.short_id}', shortId)
    .replaceAll('{instance.zone_id}', group.zone);
  // The index of a VM that has gone is given again.
  const taken = new Set(group.machines.map(({ managed }) => managed?.kubelet.nodeName));
  const withIndex = (index: number) => pattern.replaceAll(/\{instance\.index(_in_zone)?\}/g, String(index));
  let index = 1;
  while (index <= taken.size && taken.has(withIndex(index))) index++;
  return withIndex(index);
}

export const HABITS: GroupHabits = {
  locks: 'group',
  refills: true,
  maxSize: 200,
  maxGroups: 32,
  machineId: (_group, number) => idOf('fhm', number),
  node: (group, id) => ({
    name: nodeName(group, id),
    providerID: `yandex://${id}`,
    labels: {
      'yandex.cloud/node-group-id': group.id,
      'yandex.cloud/preemptible': String(group.capacityType === 'spot'),
    },
  }),
};

/** The group that the cluster came with. */
export function firstGroup(number: number, version: string): GroupSpec {
  const resourcesSpec = { cores: 2, memory: 4 * 2 ** 30, coreFraction: 100 };
  return {
    id: idOf('cat', number),
    name: 'default',
    type: 'standard-v3-2c-4g',
    region: REGION,
    zone: `${REGION}-a`,
    capacityType: 'on-demand',
    size: 1,
    version,
    tags: {},
    labels: {},
    taints: [],
    request: { nodeTemplate: { platformId: 'standard-v3', resourcesSpec } },
  };
}
