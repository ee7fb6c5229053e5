import { z } from 'zod';
import type { SimulatedCloud } from '../../cloud/cloud.js';
import type { GroupSpec, SimulatedGroup } from '../../cloud/group.js';
import type { Route, RouteRequest } from '../../cloud/http-front.js';
import type { ManagedCluster } from '../../cloud/managed-cluster.js';
import type { HttpAnswer } from '../../http-server.js';
import { invalid, notFound, pageIn } from './answers.js';
import { PROVIDER } from './catalog.js';
import { CLUSTER_ID, createPool, nodeBody, poolBody, REGION, stringMap, taintList, uuidOf } from './resources.js';

const ROOT = '/k8s/v1/regions/{region}';
const PLACEMENT_GROUP_SIZE = 20;
const KUBELET_ARGS =
  /^(maxPods|containerLogMax(Files|Size)|cpu(CFSQuota|ManagerPolicy).*|eviction(Hard|MinimumReclaim)|imageGC.*|registry(Burst|PullQPS)|enableDebuggingHandlers|maxParallelImagePulls|serializeImagePulls)$/;
const CLUSTER_STATUSES = { running: 'ready', busy: 'updating', stopped: 'locked' };

const ok = (body: unknown): HttpAnswer => ({ status: 200, body });

function withBody<T>(
  { body }: RouteRequest,
  schema: z.ZodType<T>,
  handle: (body: T, raw: unknown) => HttpAnswer,
): HttpAnswer {
  const raw: unknown = JSON.parse(body);
  const { data, error } = schema.safeParse(raw);
  return error ? invalid(error.issues[0]?.path.join('.') ?? '', error.issues[0]?.message ?? '') : handle(data, raw);
}

export function specOf(cloud: SimulatedCloud, request: unknown): GroupSpec {
  const pool = createPool.parse(request);
  return {
    id: uuidOf(cloud.nextNumber()),
    name: pool.name,
    type: pool.node_type.toUpperCase().replaceAll('_', '-'),
    region: REGION,
    zone: pool.zone,
    capacityType: 'on-demand',
    size: pool.size,
    version: cloud.kubernetesVersion.split('.', 2).join('.'),
    tags: Object.fromEntries(pool.tags.map((tag) => [tag.replace(/=.*/s, ''), tag.replace(/^[^=]*=?/, '')])),
    labels: pool.labels,
    taints: pool.taints,
    startupTaints: pool.startup_taints,
    maxPods: Number(pool.kubelet_args.maxPods ?? 110),
    diskGiB: pool.root_volume_size / 2 ** 30,
    request,
  };
}

export function kapsuleRoutes(cloud: SimulatedCloud, cluster: ManagedCluster): Route[] {
  const show = (group: SimulatedGroup) => poolBody(group, cluster.version);
  const groupOfNode = (id: string) =>
    cluster
      .groups()
      .find(({ machines, leaving, slots }) => [...machines, ...leaving, ...slots].some((each) => each.id === id));
  const subjectOf = (group: SimulatedGroup | undefined) => group && cluster.subject(group);

  function overfull(placementGroup: string | null, more: number): HttpAnswer | undefined {
    const sharing = cluster.groups().filter((group) => show(group).placement_group_id === placementGroup);
    const fits =
      placementGroup === null ||
      more <= 0 ||
      sharing.reduce((sum, { size }) => sum + size, more) <= PLACEMENT_GROUP_SIZE;
    return fits ? undefined : invalid('placement_group_id', 'a placement group holds 20 instances');
  }

  const onCluster = (method: string, tail: string, handle: Route['handle']): Route => ({
    method,
    path: `${ROOT}/clusters/{id}${tail}`,
    subject: ({ url, body }) => {
      const name = url.searchParams.get('name') ?? /"name":"([^"]*)"/.exec(body)?.[1];
      return subjectOf(cluster.group(url.searchParams.get('pool_id') ?? '')) ?? { name };
    },
    handle: (request) =>
      request.params.id === CLUSTER_ID && request.params.region === REGION
        ? handle(request)
        : notFound('cluster', request.params.id),
  });

  const on =
    (resource: 'pool' | 'node', find: (id: string) => SimulatedGroup | undefined) =>
    (method: string, tail: string, handle: (group: SimulatedGroup, request: RouteRequest) => HttpAnswer): Route => ({
      method,
      path: `${ROOT}/${resource}s/{id}${tail}`,
      subject: ({ params }) => subjectOf(find(params.id ?? '')),
      handle(request) {
        const group = find(request.params.id ?? '');
        return group ? handle(group, request) : notFound(resource, request.params.id);
      },
    });
  const [onPool, onNode] = [on('pool', (id) => cluster.group(id)), on('node', groupOfNode)];

  function showNode(group: SimulatedGroup, id: string | undefined): HttpAnswer {
    const place =
      group.slots.find((slot) => slot.id === id) ?? cloud.visible(PROVIDER, (machine) => machine.id === id)[0];
    return place ? ok(nodeBody(group, place)) : notFound('node', id);
  }

  return [
    onCluster('GET', '', () =>
      ok({
        region: REGION,
        id: CLUSTER_ID,
        name: 'sandbox',
        type: 'kapsule',
        status: CLUSTER_STATUSES[cluster.state],
        version: cluster.version,
      }),
    ),
    onCluster('GET', '/pools', ({ url }) => {
      const groups = cluster.groups().filter(({ name }) => name.includes(url.searchParams.get('name') ?? ''));
      const [offset, size] = pageIn(url, 'page_size', 20);
      return ok({ total_count: groups.length, pools: groups.slice(offset, offset + size).map(show) });
    }),
    onCluster('GET', '/nodes', ({ url }) => {
      const group = cluster.group(url.searchParams.get('pool_id') ?? '');
      if (!group) return ok({ total_count: 0, nodes: [] });
      const [offset, size] = pageIn(url, 'page_size', 20);
      const { machines, total, more } = cluster.page(group, offset, size);
      const slots = more ? [] : group.slots.slice(Math.max(0, offset - total)).slice(0, size - machines.length);
      return ok({
        total_count: total + group.slots.length,
        nodes: [...machines, ...slots].map((each) => nodeBody(group, each)),
      });
    }),
    onCluster('POST', '/pools', (request) =>
      withBody(request, createPool, (pool, raw) => {
        const unknown = Object.keys(pool.kubelet_args).find((name) => !KUBELET_ARGS.test(name));
        if (unknown) return invalid('kubelet_args', `${unknown} is not available in this version`);
        return overfull(pool.placement_group_id, pool.size) ?? ok(show(cluster.create(specOf(cloud, raw)).group));
      }),
    ),
    onPool('GET', '', (group) => ok(show(group))),
    onPool('PATCH', '', (group, request) =>
      withBody(
        request,
        z.strictObject({ size: z.int().nonnegative(), max_size: z.int().positive().optional() }),
        ({ size }, raw) =>
          overfull(show(group).placement_group_id, size - group.size) ??
          ok(show(cluster.resize(group, size, raw).group)),
      ),
    ),
    onPool('PUT', '/set-labels', (group, request) =>
      withBody(request, z.strictObject({ labels: stringMap }), (change, raw) =>
        ok(show(cluster.update(group, change, raw).group)),
      ),
    ),
    onPool('PUT', '/set-taints', (group, request) =>
      withBody(request, z.strictObject({ taints: taintList }), (change, raw) =>
        ok(show(cluster.update(group, change, raw).group)),
      ),
    ),
    onPool('DELETE', '', (group) => ok(show(cluster.delete(group, {}).group))),
    onNode('GET', '', (group, { params }) => showNode(group, params.id)),
    onNode('DELETE', '', (group, { params: { id = '' } }) => {
      const node = nodeBody(group, cloud.machine(id) ?? { id });
      cluster.remove(group, [id], { id });
      return ok({ ...node, status: 'deleting' });
    }),
  ];
}
