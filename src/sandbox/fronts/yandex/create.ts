// What Yandex demands of a new node group.
import { z } from 'zod';
import { GIB } from '../../../model/quantity.js';
import type { SimulatedCloud } from '../../cloud/cloud.js';
import type { GroupSpec } from '../../cloud/group.js';
import { invalid, notFound } from './answers.js';
import { isPlatform, REGION, typeName } from './catalog.js';
import { CLUSTER_ID, idOf, SUBNETS } from './habits.js';

const EFFECTS = { NO_SCHEDULE: 'NoSchedule', PREFER_NO_SCHEDULE: 'PreferNoSchedule', NO_EXECUTE: 'NoExecute' } as const;

const labels = (most: number) =>
  z
    .record(z.string().regex(/^[a-z][-_./@0-9a-z]{0,62}$/), z.string().regex(/^[-_./@0-9a-z]{0,63}$/))
    .refine((map) => Object.keys(map).length <= most, `at most ${most} labels`);

const bootDiskSpec = z
  .object({
    diskTypeId: z.string().regex(/^(network-(hdd|ssd|nvme|ssd-nonreplicated|ssd-io-m3))?$/),
    diskSize: z
      .int()
      .min(30 * GIB)
      .max(4096 * GIB),
  })
  .refine(
    ({ diskTypeId, diskSize }) => !diskTypeId.startsWith('network-ssd-') || diskSize % (93 * GIB) === 0,
    'the size of this type of disk must be a multiple of 93 GB',
  );

/** The request in the vendor's JSON mapping. */
const createRequest = z.object({
  clusterId: z.string(),
  name: z.string().regex(/^([a-z]([-a-z0-9]{0,61}[a-z0-9])?)?$/),
  description: z.string().max(256),
  labels: labels(64),
  version: z.string().regex(/^1\.\d+$/),
  scalePolicy: z.object({ fixedScale: z.object({ size: z.int().nonnegative() }) }),
  allocationPolicy: z.object({ locations: z.tuple([z.object({ zoneId: z.string() })]) }),
  nodeLabels: z.record(z.string(), z.string()),
  nodeTaints: z.array(
    z.object({
      key: z.string(),
      value: z.string(),
      effect: z.enum(['NO_SCHEDULE', 'PREFER_NO_SCHEDULE', 'NO_EXECUTE']),
    }),
  ),
  nodeTemplate: z.object({
    name: z.string().regex(/^$|\{instance\.(short_id|index|index_in_zone)\}/),
    labels: labels(32),
    platformId: z.string().refine(isPlatform, 'the platform is not available'),
    resourcesSpec: z.object({ cores: z.int(), memory: z.int(), coreFraction: z.int(), gpus: z.int() }),
    bootDiskSpec,
    schedulingPolicy: z.object({ preemptible: z.boolean() }).optional(),
    networkInterfaceSpecs: z
      .array(z.object({ subnetIds: z.array(z.string()), securityGroupIds: z.array(z.string()).max(5) }))
      .min(1),
  }),
});

const minorOf = (version: string) => Number(version.split('.')[1]);

export function specOf(cloud: SimulatedCloud, request: unknown): GroupSpec {
  const { data: asked, error } = createRequest.safeParse(request);
  if (error) throw invalid(`${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
  if (asked.clusterId !== CLUSTER_ID) throw notFound('Cluster', asked.clusterId);
  const behind = minorOf(cloud.kubernetesVersion) - minorOf(asked.version);
  if (behind < 0 || behind > 2) throw invalid(`version ${asked.version} does not suit the master's`);

  const [{ zoneId: zone }] = asked.allocationPolicy.locations;
  const { platformId, resourcesSpec, networkInterfaceSpecs, schedulingPolicy } = asked.nodeTemplate;
  for (const { subnetIds, securityGroupIds } of networkInterfaceSpecs) {
    if (!subnetIds.some((id) => SUBNETS.get(id) === zone)) throw invalid(`no subnet is given for zone ${zone}`);
    const missing = securityGroupIds.find((id) => id.startsWith('missing'));
    if (missing) throw notFound('Security group', missing);
  }
  const { cores, memory, coreFraction, gpus } = resourcesSpec;
  return {
    id: idOf('cat', cloud.nextNumber()),
    name: asked.name,
    type: typeName(platformId, { cores, memoryGiB: memory / GIB, fraction: coreFraction || 100, gpus }),
    region: REGION,
    zone,
    capacityType: schedulingPolicy?.preemptible ? 'spot' : 'on-demand',
    size: asked.scalePolicy.fixedScale.size,
    version: asked.version,
    tags: asked.labels,
    labels: asked.nodeLabels,
    taints: asked.nodeTaints.map(({ key, value, effect }) => ({
      key,
      ...(value && { value }),
      effect: EFFECTS[effect],
    })),
    diskGiB: asked.nodeTemplate.bootDiskSpec.diskSize / GIB,
    request,
  };
}
