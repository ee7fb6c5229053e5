// AKS's resources as its API shows them.
import { z } from 'zod';
import type { SimulatedCloud } from '../../cloud/cloud.js';
import type { GroupHabits, GroupSpec, GroupWrite, SimulatedGroup } from '../../cloud/group.js';
import type { Taint } from '../../kubelets/kubelet-config.js';
import { lateError, LOCATION, SUBSCRIPTION } from './answers.js';

export const CLUSTER_ID = `${SUBSCRIPTION}/resourceGroups/sandbox/providers/Microsoft.ContainerService/managedClusters/sandbox`;
export const SCALE_SETS = `${SUBSCRIPTION}/resourceGroups/MC_sandbox_sandbox_${LOCATION}/providers/Microsoft.Compute/virtualMachineScaleSets`;
const SPOT = { key: 'kubernetes.azure.com/scalesetpriority', value: 'spot', effect: 'NoSchedule' } as const;
const INSTANCE_DIGITS = 6;

const STATES: Record<GroupWrite['kind'], string> = {
  create: 'Creating',
  resize: 'Scaling',
  remove: 'Scaling',
  update: 'Updating',
  delete: 'Deleting',
};

const stringMap = z.record(z.string(), z.string());
const taint = z.string().regex(/^[^=:]+=[^=:]*:(NoSchedule|PreferNoSchedule|NoExecute)$/);
const anyObject = z.looseObject({}).optional();

/** The defaults are what AKS fills in. Where it would pass over an unknown property, this refuses it. */
const properties = z.strictObject({
  count: z.int().nonnegative(),
  vmSize: z.string(),
  osDiskSizeGB: z.int().min(30).max(2048).default(128),
  osDiskType: z.enum(['Managed', 'Ephemeral']).default('Managed'),
  kubeletDiskType: z.enum(['OS', 'Temporary']).default('OS'),
  maxPods: z.int().min(10).max(250).default(250),
  type: z.literal('VirtualMachineScaleSets'),
  availabilityZones: z.array(z.enum(['1', '2', '3'])).optional(),
  enableAutoScaling: z.boolean().default(false),
  scaleDownMode: z.enum(['Delete', 'Deallocate']).default('Delete'),
  powerState: z.object({ code: z.literal('Running') }).default({ code: 'Running' }),
  orchestratorVersion: z.string().optional(),
  enableNodePublicIP: z.boolean().default(false),
  mode: z.enum(['System', 'User']),
  enableEncryptionAtHost: z.boolean().default(false),
  enableUltraSSD: z.boolean().default(false),
  enableFIPS: z.boolean().default(false),
  osType: z.literal('Linux').default('Linux'),
  osSKU: z
    .string()
    .regex(/^(Ubuntu|AzureLinux)\d*$/)
    .default('Ubuntu'),
  upgradeSettings: anyObject.default({ maxSurge: '10%', maxUnavailable: '0' }),
  scaleSetPriority: z.enum(['Regular', 'Spot']).optional(),
  scaleSetEvictionPolicy: z.enum(['Delete', 'Deallocate']).optional(),
  spotMaxPrice: z.number().optional(),
  tags: stringMap.default({}),
  nodeLabels: stringMap.default({}),
  nodeTaints: z.array(taint).default([]),
  vnetSubnetID: z.string().optional(),
  podSubnetID: z.string().optional(),
  proximityPlacementGroupID: z.string().optional(),
  creationData: z.strictObject({ sourceResourceId: z.string() }).optional(),
  gpuProfile: z.strictObject({ driver: z.enum(['Install', 'None']) }).optional(),
  kubeletConfig: anyObject,
  linuxOSConfig: anyObject,
});
export type Properties = z.infer<typeof properties>;
export const poolRequest = z.strictObject({ properties });

export const propertiesOf = (group: SimulatedGroup) => poolRequest.parse(group.request).properties;

/** Without what AKS puts on a spot pool by itself. */
export function settingsOf({ tags, nodeLabels, nodeTaints }: Properties) {
  const { [SPOT.key]: _spot, ...labels } = nodeLabels;
  const taints = nodeTaints
    .map((text) => text.split(/[=:]/))
    .map(([key, value, effect]) => ({ key, value, effect }) as Taint);
  return { tags, labels, taints: taints.filter(({ key }) => key !== SPOT.key) };
}

export function specOf(cloud: SimulatedCloud, name: string, request: unknown): GroupSpec {
  const pool = poolRequest.parse(request).properties;
  const [zone] = pool.availabilityZones ?? [];
  return {
    ...settingsOf(pool),
    id: String(cloud.nextNumber()).padStart(8, '1'),
    name,
    type: pool.vmSize,
    region: LOCATION,
    zone: zone ? `${LOCATION}-${zone}` : '0',
    capacityType: pool.scaleSetPriority === 'Spot' ? 'spot' : 'on-demand',
    size: pool.count,
    version: (pool.orchestratorVersion ?? cloud.kubernetesVersion).split('.', 2).join('.'),
    maxPods: pool.maxPods,
    diskGiB: pool.osDiskSizeGB,
    request,
  };
}

export const scaleSetOf = ({ name, id }: SimulatedGroup) => `aks-${name}-${id}-vmss`;

/** A machine's name ends in its number in base 36, and its VM's id in base 10. */
export const instanceOf = (machineName: string) => String(Number.parseInt(machineName.slice(-INSTANCE_DIGITS), 36));

export const vmIdOf = (machineName: string) =>
  `${SCALE_SETS}/${machineName.slice(0, -INSTANCE_DIGITS)}/virtualMachines/${instanceOf(machineName)}`;

export const HABITS: GroupHabits = {
  locks: 'group',
  // A scale set's capacity falls with each VM that is deleted or evicted.
  refills: false,
  maxSize: 1000,
  maxGroups: 100,
  machineId: (group, number) => `${scaleSetOf(group)}${number.toString(36).padStart(INSTANCE_DIGITS, '0')}`,
  node: (group, name) => ({
    name,
    providerID: `azure://${vmIdOf(name).replace('/MC_', '/mc_')}`,
    labels: {
      'kubernetes.azure.com/agentpool': group.name,
      'kubernetes.azure.com/mode': propertiesOf(group).mode.toLowerCase(),
      ...(group.capacityType === 'spot' && { [SPOT.key]: SPOT.value }),
    },
    taints: group.capacityType === 'spot' ? [SPOT] : [],
  }),
};

export const eTagOf = ({ id, revision }: SimulatedGroup) => `${id}-${revision}`;

export const poolIdOf = ({ name }: SimulatedGroup) =>
  `${CLUSTER_ID.replace('resourceGroups', 'resourcegroups')}/agentPools/${name}`;

/** What is empty or a default of spot's comes back omitted. */
export function poolBody(group: SimulatedGroup) {
  const { scaleSetPriority, scaleSetEvictionPolicy, spotMaxPrice = -1, ...asked } = propertiesOf(group);
  const isSpot = scaleSetPriority === 'Spot';
  const labels = { ...group.labels, ...(isSpot && { [SPOT.key]: SPOT.value }) };
  const taints = [...group.taints, ...(isSpot ? [SPOT] : [])].map(
    ({ key, value, effect }) => `${key}=${value}:${effect}`,
  );
  const unlessEmpty = <T extends object>(value: T) => (Object.keys(value).length > 0 ? value : undefined);
  const failure = group.operation ? undefined : group.slots[0]?.failure;
  return {
    id: poolIdOf(group),
    name: group.name,
    type: 'Microsoft.ContainerService/managedClusters/agentPools',
    properties: {
      ...asked,
      ...(isSpot && { scaleSetPriority, scaleSetEvictionPolicy, spotMaxPrice }),
      count: group.size,
      provisioningState: group.operation ? STATES[group.operation.kind] : failure ? 'Failed' : 'Succeeded',
      orchestratorVersion: group.version,
      currentOrchestratorVersion: `${group.version}.1`,
      nodeImageVersion: 'AKSUbuntu-2204gen2containerd-202601.01.0',
      tags: unlessEmpty(group.tags),
      nodeLabels: unlessEmpty(labels),
      nodeTaints: unlessEmpty(taints),
      status: failure && { provisioningError: lateError(failure) },
      eTag: eTagOf(group),
    },
  };
}
