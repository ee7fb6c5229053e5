// Kapsule's resources as its API shows them.
import { z } from 'zod';
import type { GroupHabits, SimulatedGroup, Slot } from '../../cloud/group.js';
import type { Machine } from '../../cloud/machine.js';

export const REGION = 'fr-par';
export const CLUSTER_ID = '11111111-1111-1111-1111-111111111111';
const DEFAULT_SECURITY_GROUP = '55555555-5555-5555-5555-555555555555';

export const uuidOf = (number: number) => `${number.toString(16).padStart(6, '0')}00-0000-4000-8000-000000000000`;

export const taintList = z.array(
  z.strictObject({
    key: z.string().max(316),
    value: z.string().max(63),
    effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
  }),
);
export const stringMap = z.record(z.string(), z.string());

export const createPool = z.strictObject({
  name: z.string().min(1).max(100),
  node_type: z.string(),
  zone: z.string().regex(/^fr-par-[123]$/),
  size: z.int().nonnegative(),
  min_size: z.int().nonnegative().default(0),
  max_size: z.int().positive().default(1),
  autoscaling: z.boolean().default(false),
  autohealing: z.boolean().default(false),
  container_runtime: z.string().default('containerd'),
  tags: z.array(z.string()).default([]),
  labels: stringMap.default({}),
  taints: taintList.default([]),
  startup_taints: taintList.default([]),
  kubelet_args: stringMap.default({}),
  root_volume_type: z.enum(['default_volume_type', 'l_ssd', 'sbs_5k', 'sbs_15k']).default('default_volume_type'),
  root_volume_size: z.int().min(20e9).multipleOf(1e9).default(20e9),
  public_ip_disabled: z.boolean().default(false),
  placement_group_id: z.string().nullable().default(null),
  security_group_id: z.string().default(DEFAULT_SECURITY_GROUP),
});

export const HABITS: GroupHabits = {
  locks: 'nothing',
  refills: true,
  maxSize: 500,
  maxGroups: 100,
  machineId: (_group, number) => uuidOf(number),
  node: ({ id: poolId, name, zone }, id) => ({
    name: `scw-sandbox-${name.slice(0, 17)}-${id.slice(0, 6)}`,
    // The server has another id than the node.
    providerID: `scaleway://instance/${zone}/${id.replace(/0$/, '1')}`,
    labels: { 'k8s.scaleway.com/pool': poolId, 'k8s.scaleway.com/pool-name': name },
  }),
};

const common = (createdAt: number) => {
  const time = new Date(createdAt).toISOString();
  return { region: REGION, cluster_id: CLUSTER_ID, created_at: time, updated_at: time };
};

function poolStatus({ operation, slots }: SimulatedGroup): string {
  if (operation) return operation.kind === 'delete' ? 'deleting' : 'scaling';
  return slots.length > 0 ? 'warning' : 'ready';
}

export function poolBody(group: SimulatedGroup, version: string) {
  const asked = createPool.parse(group.request);
  return {
    ...asked,
    ...common(group.createdAt),
    id: group.id,
    status: poolStatus(group),
    version,
    node_type: group.type.toLowerCase().replaceAll('-', '_'),
    size: group.size,
    max_size: Math.max(asked.max_size, group.size),
    root_volume_type: asked.root_volume_type.replace('default_volume_type', 'sbs_5k'),
    upgrade_policy: { max_unavailable: 1, max_surge: 0 },
    labels: group.labels,
    taints: group.taints.toSorted((a, b) => a.key.localeCompare(b.key)),
    error_message: null,
  };
}

function nodeStatus(group: SimulatedGroup, machine: Machine): string {
  if (machine.state === 'removed' || group.leaving.includes(machine)) return 'deleting';
  if (machine.state !== 'running')
    return { starting: 'creating', stopped: 'locked', 'unheard-of': 'migrating' }[machine.state];
  return { dead: 'not_ready', 'not-ready': 'registering', ready: 'ready' }[machine.kubelet];
}

/** A slot shows as a node that has no server yet. */
export function nodeBody(group: SimulatedGroup, place: Machine | Slot) {
  const { name, providerID } = HABITS.node(group, place.id);
  const machine = 'state' in place ? place : undefined;
  const failure = 'failure' in place ? place.failure : undefined;
  return {
    ...common(machine?.launchedAt ?? group.createdAt),
    id: place.id,
    pool_id: group.id,
    name,
    status: machine ? nodeStatus(group, machine) : failure ? 'creation_error' : 'creating',
    provider_id: machine?.ranAt ? providerID : '',
    error_message: failure ? (failure.kind === 'quota' ? 'quota exceeded' : 'the type is out of stock') : '',
  };
}
