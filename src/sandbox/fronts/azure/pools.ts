import { z } from 'zod';
import { getOrCreate } from '../../../model/collections.js';
import type { SimulatedCloud } from '../../cloud/cloud.js';
import type { GroupWrite, SimulatedGroup } from '../../cloud/group.js';
import type { Route, RouteRequest } from '../../cloud/http-front.js';
import type { Machine } from '../../cloud/machine.js';
import type { ManagedCluster } from '../../cloud/managed-cluster.js';
import { RateLimit } from '../../cloud/rate-limit.js';
import type { HttpAnswer } from '../../http-server.js';
import {
  failure,
  lateError,
  linkTo,
  LOCATION,
  offsetIn,
  ok,
  PROVIDER,
  SUBSCRIPTION,
  throttled,
  wrapped,
} from './answers.js';
import {
  CLUSTER_ID,
  eTagOf,
  poolBody,
  poolIdOf,
  poolRequest,
  propertiesOf,
  settingsOf,
  specOf,
  vmIdOf,
} from './resources.js';
import { invalid, refuseChange, refuseSettings } from './rules.js';

const CLUSTER =
  '/subscriptions/{subscription}/{groups}/{group}/providers/Microsoft.ContainerService/managedClusters/{cluster}';
const OPERATIONS = `${SUBSCRIPTION}/providers/Microsoft.ContainerService/locations/${LOCATION}/operations`;
const MACHINES_PER_PAGE = 50;

const machineNames = z.strictObject({ machineNames: z.array(z.string()).min(1) });
const isSystem = (group: SimulatedGroup) => propertiesOf(group).mode === 'System';
const noPool = (name = '') => failure(404, 'NotFound', `Could not find the agentpool: ${name}.`);

function accepted(status: number, write: GroupWrite, { headers }: RouteRequest): HttpAnswer {
  const url = `http://${headers.host}${OPERATIONS}/${write.id}?api-version=2025-03-01`;
  return { status, headers: { 'azure-asyncoperation': url }, body: status === 202 ? undefined : poolBody(write.group) };
}

function unmetCondition(group: SimulatedGroup | undefined, { headers }: RouteRequest): HttpAnswer | undefined {
  const [match, noneMatch] = [headers['if-match'], headers['if-none-match']];
  const isMet = match === undefined ? !(noneMatch && group) : !noneMatch && group && match === eTagOf(group);
  return isMet ? undefined : failure(412, 'PreconditionFailed', 'The condition of the request is not met.');
}

function machineBody(group: SimulatedGroup, { id, zone }: Machine) {
  return {
    id: `${poolIdOf(group)}/machines/${id}`,
    name: id,
    type: 'Microsoft.ContainerService/managedClusters/agentPools/machines',
    zones: zone.split('-').slice(1),
    properties: { resourceId: vmIdOf(id) },
  };
}

function operationBody({ id, startedAt, endedAt, failure: refusal }: GroupWrite) {
  return {
    name: String(id),
    status: endedAt === undefined ? 'InProgress' : refusal ? 'Failed' : 'Succeeded',
    startTime: new Date(startedAt).toISOString(),
    endTime: endedAt && new Date(endedAt).toISOString(),
    error: refusal && lateError(refusal),
  };
}

/** The Microsoft.ContainerService routes. */
export class AgentPools {
  readonly #cloud: SimulatedCloud;
  readonly #cluster: ManagedCluster;
  readonly #clusterReads = new RateLimit(60, 1);
  readonly #operationReads = new RateLimit(200, 2);
  readonly #otherCalls = new RateLimit(60, 1);
  readonly #puts = new Map<string | undefined, RateLimit>();

  constructor(cloud: SimulatedCloud, cluster: ManagedCluster) {
    this.#cloud = cloud;
    this.#cluster = cluster;
  }

  routes(): Route[] {
    const onPool = (
      method: string,
      tail: string,
      handle: (group: SimulatedGroup, request: RouteRequest) => HttpAnswer,
    ) =>
      this.#route(method, `/agentPools/{pool}${tail}`, (request, group) =>
        group ? handle(group, request) : noPool(request.params.pool),
      );
    return [
      this.#route('GET', '', () => ok(this.#clusterBody())),
      this.#route('GET', '/agentPools', (request) => {
        // Even the last pool is followed by a link, to an empty page.
        const value = this.#cluster
          .groups()
          .slice(offsetIn(request) > 0 ? Infinity : 0)
          .map(poolBody);
        return ok({ value, nextLink: value.length > 0 ? linkTo(request, value.length) : undefined });
      }),
      this.#route(
        'PUT',
        '/agentPools/{pool}',
        (request, group) => unmetCondition(group, request) ?? this.#put(group, request),
      ),
      this.#route('DELETE', '/agentPools/{pool}', (request, group) =>
        group ? (unmetCondition(group, request) ?? this.#delete(group, request)) : { status: 204 },
      ),
      onPool('GET', '', (group) => ok(poolBody(group))),
      onPool('POST', '/deleteMachines', (group, request) => this.#deleteMachines(group, request)),
      onPool('GET', '/machines', (group, request) => {
        const { machines, more } = this.#cluster.page(group, offsetIn(request), MACHINES_PER_PAGE);
        const nextLink = more ? linkTo(request, offsetIn(request) + Math.max(1, machines.length)) : undefined;
        return ok({ value: machines.map((machine) => machineBody(group, machine)), nextLink });
      }),
      onPool('GET', '/machines/{machine}', (group, { params }) => {
        const [machine] = this.#cloud.visible(
          PROVIDER,
          ({ id, managed }) => id === params.machine && managed?.groupId === group.id,
        );
        return machine ? ok(machineBody(group, machine)) : failure(404, 'NotFound', 'Could not find the machine.');
      }),
      {
        method: 'GET',
        path: `${OPERATIONS}/{id}`,
        handle: ({ params }) => {
          const write = this.#cluster.writes.find(({ id }) => String(id) === params.id);
          return (
            this.#overLimit(this.#operationReads) ??
            (write ? ok(operationBody(write)) : failure(404, 'NotFound', 'No such operation.'))
          );
        },
      },
    ];
  }

  #route(method: string, tail: string, handle: (request: RouteRequest, group?: SimulatedGroup) => HttpAnswer): Route {
    const groupIn = ({ params }: RouteRequest) => this.#cluster.groups().find(({ name }) => name === params.pool);
    const limitOf = ({ params }: RouteRequest) => {
      if (method === 'PUT') return getOrCreate(this.#puts, params.pool, () => new RateLimit(20, 1 / 60));
      return tail === '' ? this.#clusterReads : this.#otherCalls;
    };
    return {
      method,
      path: `${CLUSTER}${tail}`,
      subject: (request) => {
        const group = groupIn(request);
        return group ? this.#cluster.subject(group) : { name: request.params.pool };
      },
      handle: (request) => {
        const { pathname, searchParams } = request.url;
        if (!searchParams.has('api-version')) return wrapped(400, 'MissingApiVersionParameter', 'It is required.');
        if (!`${pathname}/`.toLowerCase().startsWith(`${CLUSTER_ID}/`.toLowerCase()))
          return wrapped(404, 'ResourceNotFound', `The managed cluster '${request.params.cluster}' was not found.`);
        return this.#overLimit(limitOf(request)) ?? handle(request, groupIn(request));
      },
    };
  }

  #overLimit(limit: RateLimit): HttpAnswer | undefined {
    return this.#cloud.unthrottled || limit.take() ? undefined : throttled(Math.ceil(1 / limit.perSecond));
  }

  #clusterBody() {
    const { state, version } = this.#cluster;
    return {
      id: CLUSTER_ID,
      location: LOCATION,
      name: 'sandbox',
      type: 'Microsoft.ContainerService/ManagedClusters',
      properties: {
        provisioningState: state === 'busy' ? 'Upgrading' : 'Succeeded',
        powerState: { code: state === 'stopped' ? 'Stopped' : 'Running' },
        kubernetesVersion: version,
        currentKubernetesVersion: version,
      },
    };
  }

  #put(group: SimulatedGroup | undefined, request: RouteRequest): HttpAnswer {
    const { pool: name = '' } = request.params;
    const raw: unknown = JSON.parse(request.body);
    const { data, error } = poolRequest.safeParse(raw);
    if (error) return invalid(`${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
    const { properties } = data;
    const refusal =
      refuseSettings(name, properties, this.#cluster.version) ?? (group && refuseChange(group, properties));
    if (refusal) return refusal;
    if (!group) return accepted(201, this.#cluster.create(specOf(this.#cloud, name, raw)), request);
    const write =
      properties.count === group.size
        ? this.#cluster.update(group, {}, raw)
        : this.#cluster.resize(group, properties.count, raw);
    Object.assign(group, settingsOf(properties));
    return accepted(200, write, request);
  }

  #deleteMachines(group: SimulatedGroup, request: RouteRequest): HttpAnswer {
    const raw: unknown = JSON.parse(request.body);
    const names = machineNames.safeParse(raw).data?.machineNames;
    const known = [...group.machines, ...group.leaving];
    if (!names?.every((name) => known.some(({ id }) => id === name))) return invalid('The pool has no such machine.');
    if (isSystem(group) && names.length >= group.size) return invalid('A system pool must keep a machine.');
    return accepted(202, this.#cluster.remove(group, names, raw), request);
  }

  #delete(group: SimulatedGroup, request: RouteRequest): HttpAnswer {
    const staying = this.#cluster.groups().filter((other) => other !== group && other.operation?.kind !== 'delete');
    if (isSystem(group) && !staying.some(isSystem))
      return failure(400, 'OperationNotAllowed', 'There has to be at least one system agent pool.');
    return accepted(202, this.#cluster.delete(group, {}), request);
  }
}
