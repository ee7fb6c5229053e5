import { isDeepStrictEqual } from 'node:util';
import { MINUTE } from '../../../model/duration.js';
import { TAGS } from '../../../model/tags.js';
import type { SimulatedCloud } from '../../cloud/cloud.js';
import type { Route } from '../../cloud/http-front.js';
import type { Machine, MachineState } from '../../cloud/machine.js';
import { ACCOUNT_ID, ApiError, ec2Route, PROVIDER, type Members, type Query } from './protocol.js';
import type { Resources } from './resources.js';
import { orderOf, runInstance } from './run.js';

/** AWS may return fewer than were asked for, so a client has to follow the token. */
export const PAGE_SIZE = 50;
const TERMINATED_LISTED_MS = 60 * MINUTE;

const STATES: Record<MachineState, { code: number; name: string }> = {
  starting: { code: 0, name: 'pending' },
  running: { code: 16, name: 'running' },
  removed: { code: 48, name: 'terminated' },
  stopped: { code: 80, name: 'stopped' },
  'unheard-of': { code: 96, name: 'migrating' },
};

const fieldsOf = ({ request }: Machine) => request as Query['fields'];

function valueOf(machine: Machine, filter: string): string | undefined {
  if (filter.startsWith('tag:')) return machine.tags[filter.slice(4)];
  return filter === 'instance-id' ? machine.id : fieldsOf(machine).ClientToken;
}

export function instanceRoutes(cloud: SimulatedCloud, resources: Resources): Route[] {
  /** A token counts within a zone: the same one in another zone makes a second instance. */
  const byToken = new Map<string, Machine>();
  const launched: Machine[] = [];
  const terminatedByCall = new WeakSet<Machine>();

  function reasonOf(machine: Machine): string {
    if (machine.launchFailed) return 'Server.InsufficientInstanceCapacity';
    const reclaimed = machine.capacityType === 'spot' && machine.state === 'removed' && !terminatedByCall.has(machine);
    return reclaimed ? 'Server.SpotInstanceTermination' : 'Client.UserInitiatedShutdown';
  }

  function reservation(machine: Machine, state = machine.state): Members {
    const code = reasonOf(machine);
    const instance = {
      instanceId: machine.id,
      imageId: fieldsOf(machine).ImageId,
      clientToken: fieldsOf(machine).ClientToken,
      instanceType: machine.type,
      instanceLifecycle: machine.capacityType === 'spot' ? 'spot' : undefined,
      instanceState: STATES[state],
      stateReason: state === 'removed' || state === 'stopped' ? { code, message: code } : undefined,
      launchTime: new Date(machine.launchedAt).toISOString(),
      placement: { availabilityZone: machine.zone },
      privateDnsName: state === 'removed' ? '' : machine.hostname,
      tagSet: Object.entries(machine.tags).map(([key, value]) => ({ key, value })),
    };
    return { reservationId: machine.id.replace('i-', 'r-'), ownerId: ACCOUNT_ID, instancesSet: [instance] };
  }

  function run(query: Query): Members {
    const { ClientToken } = query.fields;
    const key = `${orderOf(query, resources).zone} ${ClientToken}`;
    const earlier = byToken.get(key);
    if (earlier && isDeepStrictEqual(earlier.request, query.fields)) return reservation(earlier);
    if (earlier) throw new ApiError('IdempotentParameterMismatch', 'The token was used with other arguments');
    const machine = runInstance(cloud, resources, query);
    launched.push(machine);
    if (ClientToken) byToken.set(key, machine);
    return reservation(machine);
  }

  function describe(query: Query): Members {
    const ids = query.list('InstanceId');
    const filters = [...query.filters];
    const unknown = filters.find(([name]) => !/^(tag:.+|instance-id|client-token)$/.test(name));
    if (unknown) throw new ApiError('InvalidParameterValue', `The filter '${unknown[0]}' is invalid`);
    if (filters.flatMap(([, values]) => values).length > 200)
      throw new ApiError('FilterLimitExceeded', 'Over 200 values');
    if (ids.length > 0 && query.fields.MaxResults) {
      throw new ApiError('InvalidParameterCombination', 'instancesSet cannot be used with maxResults');
    }
    const where = (machine: Machine) =>
      machine.region === query.region &&
      (ids.length === 0 || ids.includes(machine.id)) &&
      filters.every(([name, values]) => values.some((value) => value === valueOf(machine, name)));

    const { offset, size } = query.window(1000);
    // A look-up of one machine is a direct read, which list faults leave alone.
    const direct = ids.length > 0 || nameIn(query) !== undefined || query.filters.has('client-token');
    const { machines, more } = direct
      ? { machines: cloud.visible(PROVIDER, where), more: false }
      : cloud.page(PROVIDER, offset, Math.min(size, PAGE_SIZE), where);
    const terminated = more ? [] : recentlyTerminated(where);
    const absent = ids.find((id) => ![...machines, ...terminated].some((machine) => machine.id === id));
    if (absent) throw notFound(absent);
    return {
      reservationSet: [
        // A removed machine is among these only while reads lag.
        ...machines.map((machine) => reservation(machine, machine.state === 'removed' ? 'running' : machine.state)),
        ...terminated.map((machine) => reservation(machine)),
      ],
      nextToken: more ? offset + machines.length : undefined,
    };
  }

  function recentlyTerminated(where: (machine: Machine) => boolean): Machine[] {
    return launched.filter((machine) => {
      if (machine.removedAt === undefined || !where(machine)) return false;
      const lag = cloud.faults.find('read-lag', machine);
      const age = Date.now() - machine.removedAt;
      return age >= (lag ? (lag.delayMs ?? 2000) : 0) && age < TERMINATED_LISTED_MS;
    });
  }

  function terminate(query: Query): Members {
    const machines = query.list('InstanceId').map((id) => {
      const machine = cloud.machine(id);
      if (machine?.provider !== PROVIDER || machine.region !== query.region) throw notFound(id);
      return machine;
    });
    const instancesSet = machines.map((machine) => {
      const previousState = STATES[machine.state];
      if (machine.state === 'removed') return { instanceId: machine.id, previousState, currentState: previousState };
      terminatedByCall.add(machine);
      cloud.remove(machine.id);
      return { instanceId: machine.id, previousState, currentState: { code: 32, name: 'shutting-down' } };
    });
    return { instancesSet };
  }

  const subject = (query: Query) =>
    cloud.machine(query.list('InstanceId')[0] ?? '') ?? { region: query.region, name: nameIn(query) };
  return [
    ec2Route('RunInstances', run, (query) => orderOf(query, resources)),
    ec2Route('DescribeInstances', describe, subject),
    ec2Route('TerminateInstances', terminate, subject),
  ];
}

const notFound = (id: string) => new ApiError('InvalidInstanceID.NotFound', `The instance ID '${id}' does not exist`);

function nameIn({ filters }: Query): string | undefined {
  const names = filters.get(`tag:${TAGS.node}`);
  return names?.length === 1 ? names[0] : undefined;
}
