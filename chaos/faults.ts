// What goes wrong in a cloud, and to its machines.
import { setTimeout as sleep } from 'node:timers/promises';
import type { FaultSpec } from '../src/sandbox/cloud/faults.js';
import type { Machine } from '../src/sandbox/cloud/machine.js';
import type { ChaosCloud } from './clouds.js';
import { provoke, type Step } from './edits.js';
import { BUSY_POOLS } from './manifests.js';
import { nodeNameOf } from './world.js';

/** Resolves when the cloud's next fault may follow. */
export type Strike = (step: Step) => unknown;

/** How long a fault waits for a call to strike, in time in which an operator acts. */
const WAIT_MS = 8000;

async function add({ world, cloud }: Step, spec: FaultSpec, hasStruck?: () => boolean): Promise<number> {
  const fault = world.sandbox.cloud.faults.add({ provider: cloud.name, ...spec });
  const struck = hasStruck ?? (() => fault.strikes > 0);
  const { kind, ...details } = spec;
  world.note(kind, `${cloud.name} ${JSON.stringify(details)}`, struck);
  for (let waited = 0; waited < WAIT_MS && !struck(); waited += world.inOutage ? 0 : 100) await sleep(100);
  return fault.id;
}

/** On every call, until a while after the first. */
const onCalls =
  (kind: FaultSpec['kind']): Strike =>
  async (step) => {
    const { world, random } = step;
    const id = await add(step, { kind, ...(kind === 'read-lag' && { delayMs: random.int(500, 3000) }) });
    await sleep(random.int(500, 3500));
    world.sandbox.cloud.faults.clear(id);
  };

/** On the next writes or launches, which an edit brings about. */
const onLaunches =
  (kind: FaultSpec['kind']): Strike =>
  (step) => {
    const { world, random, cloud } = step;
    const [{ type, zone }] = world.machinesOf(`${cloud.name}-steady`);
    const scope = kind === 'sold-out' || kind === 'retired-type' ? random.pick([{ type }, { type, zone }, {}]) : {};
    provoke(step);
    return add(step, {
      kind,
      count: random.int(1, 2),
      ...scope,
      ...(kind === 'slow-boot' && { delayMs: random.int(2000, 8000) }),
    });
  };

/** The simulated cloud does not count these as they strike, so one has struck if a write was tried in its time. */
const onGroups =
  (kind: FaultSpec['kind']): Strike =>
  async (step) => {
    const { world, random, cloud } = step;
    const time = { from: Date.now(), to: Infinity };
    const tried = () =>
      world.record.cloudWrites.some(({ at, provider }) => provider === cloud.name && at >= time.from && at < time.to);
    provoke(step);
    const id = await add(step, { kind }, tried);
    await sleep(random.int(500, 3500));
    world.sandbox.cloud.faults.clear(id);
    time.to = Date.now();
  };

type Harm = 'stop' | 'remove' | 'dead' | 'not-ready' | 'new-state';

function harm({ world }: Step, kind: Harm, machine: Machine, mendAfterMs: number | undefined): void {
  const { cloud } = world.sandbox;
  const { id } = machine;
  if (kind === 'remove') world.lost.add(id);
  if (kind === 'stop' || kind === 'remove') cloud[kind](id);
  else if (kind === 'new-state') cloud.enterUnheardOfState(id);
  else cloud.setKubelet(id, kind);
  if (mendAfterMs === undefined || kind === 'remove') return;
  world.later(mendAfterMs, () => {
    if (machine.state === 'running') cloud.setKubelet(id, 'ready');
    else if (machine.state !== 'removed') cloud.start(id);
  });
}

/** The working machines of the step's pool, or else of the cloud's other busy pool. */
function working({ world, cloud, pool }: Step): Machine[] {
  const works = ({ state, kubelet }: Machine) => state === 'running' && kubelet === 'ready';
  const pools = [pool, ...BUSY_POOLS.map((role) => `${cloud.name}-${role}`)];
  return pools.map((each) => world.machinesOf(each).filter(works)).find(({ length }) => length > 0) ?? [];
}

const onMachine =
  (kind: Harm): Strike =>
  (step) => {
    const { world, random } = step;
    const machine = random.pick(working(step));
    const mendAfterMs = kind === 'new-state' || random.coin() ? random.int(1000, 7000) : undefined;
    const mended = mendAfterMs && kind !== 'remove' ? `for ${mendAfterMs} ms` : 'for good';
    world.note(
      `machine-${kind}`,
      machine ? `${nodeNameOf(machine)} (${machine.id}) ${mended}` : `none on ${step.cloud.name}`,
      () => machine !== undefined,
    );
    if (machine) harm(step, kind, machine, mendAfterMs);
  };

/** Every node of a pool looks dead, as when the API server's load balancer fails. */
function blackout(step: Step): void {
  const machines = working(step);
  step.world.note('blackout', machines.map(nodeNameOf).join(', '), () => machines.length > 0);
  for (const machine of machines) harm(step, 'dead', machine, 10_000);
}

function deleteSecret({ world, random, cloud }: Step): void {
  const secret = world.git.find('Secret', cloud.name);
  const isUsed = world.git.find('Fleet', cloud.name).spec[cloud.name].credentialsSecretRef !== undefined;
  world.note('delete-secret', cloud.name, () => secret !== undefined && isUsed);
  if (!secret) return;
  world.git.remove(secret);
  world.later(random.int(1000, 4000), () => world.git.put(secret));
}

const EVERYWHERE: Strike[] = [
  ...(
    [
      'fail-reads',
      'empty-list',
      'partial-list',
      'fail-page',
      'read-lag',
      'throttle',
      'throttle-reads',
      'revoked-token',
    ] as const
  ).map(onCalls),
  ...(['lose-response', 'lose-response', 'fail-writes', 'sold-out', 'quota', 'retired-type'] as const).map(onLaunches),
  ...(['accept-then-fail', 'never-joins', 'slow-boot'] as const).map(onLaunches),
  ...(['stop', 'remove', 'dead', 'not-ready', 'new-state'] as const).map(onMachine),
  blackout,
  deleteSecret,
];

export function faultsOf({ groups }: ChaosCloud): Strike[] {
  if (!groups) return [...EVERYWHERE, onLaunches('wrong-provider-id')];
  const locks = (['stuck-group', 'busy-cluster', 'stopped-cluster'] as const).map(onGroups);
  return [...EVERYWHERE, ...locks, ...(groups === 'by-count' ? [onLaunches('own-victim')] : [])];
}
