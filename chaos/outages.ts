// What goes wrong with the operator and with Kubernetes. Each resolves once an operator leads again.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { OperatorProcess } from '../src/sandbox/operator-process.js';
import { eventually } from '../test/support/eventually.js';
import type { Json } from '../test/support/raw-api.js';
import { provoke, type Step } from './edits.js';
import { PATIENCE } from './operators.js';

export type Outage = (step: Step) => Promise<unknown>;

const KINDS = ['NodePool', 'Fleet', 'FleetNode'];
const struck = () => true;

/** Resolves as a cloud takes the next write, before it answers. Gives up after a while. */
function nextCloudWrite({ world }: Step, act: (when: string) => void): Promise<void> {
  const { cloud } = world.sandbox;
  const signal = AbortSignal.timeout(3000);
  const onWrite = ({ provider }: { provider: string }) => act(`at a write to ${provider}`);
  cloud.once('write', onWrite);
  return once(cloud, 'write', { signal }).then(
    () => undefined,
    () => {
      cloud.off('write', onWrite);
      act('between writes');
    },
  );
}

async function succeed({ world: { operators } }: Step, ending: OperatorProcess) {
  await ending.exited;
  await operators.freeLease();
  return operators.leader(ending);
}

async function killAtWrite(step: Step) {
  const { world } = step;
  const leader = await world.operators.leader();
  provoke(step);
  await nextCloudWrite(step, (when) => {
    leader.signal('SIGKILL');
    world.note('kill-operator', `${leader.name} ${when}`, struck);
  });
  return succeed(step, leader);
}

async function kill(step: Step) {
  const { world, random } = step;
  const leader = await world.operators.leader();
  provoke(step);
  await sleep(random.int(100, 600));
  const signal = random.pick(['SIGKILL', 'SIGKILL', 'SIGTERM'] as const);
  leader.signal(signal);
  world.note('kill-operator', `${leader.name} by ${signal}`, struck);
  return succeed(step, leader);
}

/** It wakes in the middle of its work, to find that the other replica has taken over. */
async function freeze(step: Step) {
  const { world, random } = step;
  const leader = await world.operators.leader();
  provoke(step);
  await nextCloudWrite(step, (when) => {
    leader.signal('SIGSTOP');
    world.note('freeze-operator', `${leader.name} ${when}`, struck);
  });
  await world.operators.leader(leader);
  await sleep(random.int(0, 1000));
  world.note('thaw-operator', leader.name);
  leader.signal('SIGCONT');
}

async function restartApiServer({ world, random }: Step) {
  const { controlPlane } = world.sandbox;
  world.note('restart-api-server', 'killed', struck);
  await controlPlane.stopApiServer();
  await sleep(random.int(0, 1500));
  await controlPlane.startApiServer();
  world.note('api-server-back', 'ready');
  return world.operators.leader();
}

/** Fleets and pools come back from Git, and FleetNodes from a backup that may be a little old, or not at all. */
async function restore({ world, random }: Step) {
  const { api, git, operators } = world;
  const source = random.pick(['a backup', 'an old backup', 'Git alone']);
  const backUp = () => eventually(() => api.list('FleetNode'), PATIENCE);
  const old = await backUp();
  if (source === 'an old backup') await sleep(random.int(1000, 3000));
  await Promise.all([operators.killAll(), git.suspend()]);
  const fleetNodes = { 'a backup': await backUp(), 'an old backup': old, 'Git alone': [] }[source] ?? [];
  world.note('restore', `from ${source}`, struck);
  world.record.restores.push(Date.now());

  for (const kind of KINDS) {
    await Promise.all(
      (await api.list(kind)).map(async ({ metadata: { name } }) => {
        await api.patch(kind, name, { metadata: { finalizers: null } });
        await api.delete(kind, name);
      }),
    );
  }
  await operators.freeLease();
  operators.resume();
  const saved = fleetNodes.filter(({ metadata }) => !metadata.deletionTimestamp).map(asBackedUp);
  const objects = random.shuffle([...git.list('Fleet'), ...git.list('NodePool'), ...saved]);
  const early = random.int(0, objects.length);
  for (const [index, object] of objects.entries()) {
    if (index === early) await operators.leader();
    // Like Velero, a restore leaves alone what is already there.
    if (!(await api.get(object.kind, object.metadata.name))) await api.apply(object);
  }
  git.suspended = false;
  world.note('restored', `${objects.length} objects, ${early} of them before an operator led`);
  return operators.leader();
}

function asBackedUp({ apiVersion, kind, metadata: { name, labels, annotations, finalizers }, spec }: Json): Json {
  return { apiVersion, kind, metadata: { name, labels, annotations, finalizers }, spec };
}

export const OUTAGES: Outage[] = [killAtWrite, restore, freeze, restartApiServer, kill];
