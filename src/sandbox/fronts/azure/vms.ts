// The scale sets' VMs, as Microsoft.Compute shows them.
import type { SimulatedCloud } from '../../cloud/cloud.js';
import type { Route, RouteRequest } from '../../cloud/http-front.js';
import type { Machine } from '../../cloud/machine.js';
import type { ManagedCluster } from '../../cloud/managed-cluster.js';
import { linkTo, offsetIn, ok, PROVIDER, wrapped } from './answers.js';
import { instanceOf, SCALE_SETS, scaleSetOf, vmIdOf } from './resources.js';

const VMS_PER_PAGE = 50;
const POWER_STATES = {
  starting: 'starting',
  running: 'running',
  stopped: 'deallocated',
  'unheard-of': 'suspended',
  removed: 'stopped',
};

export function vmRoutes(cloud: SimulatedCloud, cluster: ManagedCluster): Route[] {
  const groupIn = ({ params }: RouteRequest) => cluster.groups().find((group) => scaleSetOf(group) === params.set);

  function vmBody(machine: Machine, request: RouteRequest) {
    const isLeaving = machine.state === 'removed' || groupIn(request)?.leaving.includes(machine);
    const provisioningState = isLeaving ? 'Deleting' : machine.ranAt ? 'Succeeded' : 'Creating';
    const codes = [`ProvisioningState/${provisioningState.toLowerCase()}`, `PowerState/${POWER_STATES[machine.state]}`];
    const isExpanded = request.url.searchParams.get('$expand') === 'instanceView';
    return {
      id: vmIdOf(machine.id).replace('MC_sandbox', 'MC_SANDBOX'),
      instanceId: instanceOf(machine.id),
      properties: {
        provisioningState,
        timeCreated: new Date(machine.launchedAt).toISOString(),
        instanceView: isExpanded ? { statuses: codes.map((code) => ({ code, level: 'Info' })) } : undefined,
      },
    };
  }

  const route = (tail: string, answer: (machines: Machine[], request: RouteRequest) => object | undefined): Route => ({
    method: 'GET',
    path: `${SCALE_SETS}/{set}/virtualMachines${tail}`,
    subject(request) {
      const group = groupIn(request);
      return group && cluster.subject(group);
    },
    handle(request) {
      const group = groupIn(request);
      const body =
        group &&
        answer(
          cloud.visible(PROVIDER, ({ managed }) => managed?.groupId === group.id),
          request,
        );
      return body ? ok(body) : wrapped(404, 'NotFound', 'The entity was not found in this Azure location.');
    },
  });

  return [
    route('', (machines, request) => {
      const end = offsetIn(request) + VMS_PER_PAGE;
      const value = machines.slice(offsetIn(request), end).map((machine) => vmBody(machine, request));
      return { value, nextLink: end < machines.length ? linkTo(request, end) : undefined };
    }),
    route('/{instance}', (machines, request) => {
      const machine = machines.find(({ id }) => instanceOf(id) === request.params.instance);
      return machine && vmBody(machine, request);
    }),
  ];
}
