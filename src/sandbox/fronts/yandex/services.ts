// The calls that the front serves, each read and answered by the vendor's stubs.
import type { Metadata, MethodDefinition } from '@grpc/grpc-js';
import type { SimulatedCloud } from '../../cloud/cloud.js';
import type { Subject } from '../../cloud/faults.js';
import type { GroupWrite, SimulatedGroup } from '../../cloud/group.js';
import type { ManagedCluster } from '../../cloud/managed-cluster.js';
import { invalid, notFound, pageIn, pageOf } from './answers.js';
import { PROVIDER, SKUS } from './catalog.js';
import { specOf } from './create.js';
import { CLUSTER_ID, operationId, SUBNETS } from './habits.js';
import { clusterBody, groupBody, instanceBody, nodeBody, operationBody, slotBody } from './resources.js';
import * as stubs from './stubs.js';

export interface Rpc<Request = never> {
  definition: {
    path: string;
    requestDeserialize: (bytes: Buffer) => unknown;
    responseSerialize(this: void, answer: unknown): Buffer;
  };
  /** Fills in what the answer leaves out, which the stubs cannot encode. */
  answer: { fromJSON(json: unknown): unknown };
  access?: 'write';
  subject?: (request: Request) => Omit<Subject, 'provider'> | undefined;
  handle: (request: Request, metadata: Metadata) => unknown;
}

function rpc<Request, Answer>(
  definition: MethodDefinition<Request, Answer>,
  answer: { fromJSON(json: unknown): Answer },
  handle: Rpc<Request>['handle'],
  rest: Pick<Rpc<Request>, 'access' | 'subject'> = {},
): Rpc {
  return { definition, answer, handle, ...rest };
}

export function clusterRpcs(cloud: SimulatedCloud, cluster: ManagedCluster): Rpc[] {
  const { get, listNodeGroups, listOperations } = stubs.ClusterServiceService;
  const onCluster =
    <Request extends { clusterId: string }>(handle: (request: Request) => unknown) =>
    (request: Request) => {
      if (request.clusterId !== CLUSTER_ID) throw notFound('Cluster', request.clusterId);
      return handle(request);
    };
  function upgrades() {
    const fault = cloud.faults.find('busy-cluster', { provider: PROVIDER });
    return fault
      ? [{ id: operationId(fault.id), description: 'Update cluster', createdAt: new Date(fault.addedAt) }]
      : [];
  }
  return [
    rpc(
      get,
      stubs.Cluster,
      onCluster(() => clusterBody(cluster)),
    ),
    rpc(
      listNodeGroups,
      stubs.ListClusterNodeGroupsResponse,
      onCluster((request) => pageOf('nodeGroups', cluster.groups().map(groupBody), request)),
    ),
    rpc(
      listOperations,
      stubs.ListClusterOperationsResponse,
      onCluster((request) => pageOf('operations', upgrades(), request)),
    ),
  ];
}

export function groupRpcs(cloud: SimulatedCloud, cluster: ManagedCluster): Rpc[] {
  const service = stubs.NodeGroupServiceService;
  const byKey = new Map<string, GroupWrite>();

  function groupIn({ nodeGroupId }: { nodeGroupId: string }): SimulatedGroup {
    const group = cluster.group(nodeGroupId);
    if (group?.id !== nodeGroupId) throw notFound('Node group', nodeGroupId);
    return group;
  }
  function subject({ nodeGroupId }: { nodeGroupId: string }) {
    const group = cluster.group(nodeGroupId);
    return group && cluster.subject(group);
  }
  /** A key that was seen before gets its first operation back, whatever the request. */
  const once =
    <Request>(write: (request: Request) => GroupWrite) =>
    (request: Request, metadata: Metadata) => {
      const key = metadata.get('idempotency-key').join();
      const accepted = byKey.get(key) ?? write(request);
      if (key) byKey.set(key, accepted);
      return operationBody(accepted);
    };

  function update(request: stubs.UpdateNodeGroupRequest): GroupWrite {
    const [group, json] = [groupIn(request), stubs.UpdateNodeGroupRequest.toJSON(request)];
    const mask = request.updateMask?.paths.join();
    if (mask === 'node_labels') return cluster.update(group, { labels: request.nodeLabels }, json);
    if (mask === 'scale_policy.fixed_scale.size')
      return cluster.resize(group, request.scalePolicy?.fixedScale?.size ?? 0, json);
    throw invalid(`the sandbox cannot update ${mask || 'every field'}`);
  }

  const [reading, writing] = [{ subject }, { subject, access: 'write' as const }];
  return [
    rpc(service.get, stubs.NodeGroup, (request) => groupBody(groupIn(request)), reading),
    rpc(
      service.listNodes,
      stubs.ListNodeGroupNodesResponse,
      (request) => {
        const [group, [offset, size]] = [groupIn(request), pageIn(request)];
        const { machines, more } = cluster.page(group, offset, size);
        return {
          nodes: [...machines.map((machine) => nodeBody(group, machine)), ...(more ? [] : group.slots.map(slotBody))],
          nextPageToken: more ? String(offset + machines.length) : '',
        };
      },
      reading,
    ),
    rpc(
      service.listOperations,
      stubs.ListNodeGroupOperationsResponse,
      (request) => {
        const group = groupIn(request);
        return pageOf(
          'operations',
          cluster.writes
            .filter((write) => write.group === group)
            .map(operationBody)
            .reverse(),
          request,
        );
      },
      reading,
    ),
    rpc(
      service.create,
      stubs.Operation,
      once((request) => cluster.create(specOf(cloud, stubs.CreateNodeGroupRequest.toJSON(request)))),
      {
        access: 'write',
        subject: ({ name }) => ({ name }),
      },
    ),
    rpc(service.update, stubs.Operation, once(update), writing),
    rpc(
      service.delete,
      stubs.Operation,
      once((request) => cluster.delete(groupIn(request), {})),
      writing,
    ),
  ];
}

export function otherRpcs(cloud: SimulatedCloud, cluster: ManagedCluster): Rpc[] {
  return [
    rpc(stubs.OperationServiceService.get, stubs.Operation, ({ operationId: id }) => {
      const write = cluster.writes.find((each) => operationId(each.id) === id);
      if (!write) throw notFound('Operation', id);
      return operationBody(write);
    }),
    rpc(
      stubs.InstanceServiceService.get,
      stubs.Instance,
      ({ instanceId }) => {
        const [machine] = cloud.visible(PROVIDER, ({ id }) => id === instanceId);
        if (!machine) throw notFound('Instance', instanceId);
        return instanceBody(machine);
      },
      { subject: ({ instanceId }) => cloud.machine(instanceId) },
    ),
    rpc(stubs.SubnetServiceService.get, stubs.Subnet, ({ subnetId }) => {
      if (!SUBNETS.has(subnetId)) throw notFound('Subnet', subnetId);
      return { id: subnetId, zoneId: SUBNETS.get(subnetId) };
    }),
    rpc(stubs.SkuServiceService.list, stubs.ListSkusResponse, (request) => {
      if (request.currency !== 'RUB') throw invalid('currency: the sandbox bills in RUB');
      const skus = SKUS.filter(({ serviceId }) => ['', `serviceId="${serviceId}"`].includes(request.filter));
      return pageOf('skus', skus, request);
    }),
  ];
}
