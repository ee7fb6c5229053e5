// What comes before and after the storm.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Json } from '../test/support/raw-api.js';
import { condition, hasRole, isReady, mark } from './checker/evidence.js';
import type { Finding } from './checker/promises.js';
import { aftermath, amiss, type Snapshot } from './checker/settled.js';
import { DOOMED_FLEET, DOOMED_REPAIR, doomedFleetOn, fleetOn, workloadOn } from './manifests.js';
import type { Random } from './random.js';
import { addStrangers } from './strangers.js';
import type { World } from './world.js';

const ANY_ORDER = 8;
/** Longer than a refused offering is set aside for, when it has been refused a few times. */
const SETTLE_MS = 180_000;
const QUIET_MS = 2000;
const REST_MS = 4000;

/** A phase that did not end as it must. */
export class Unsettled extends Error {
  readonly findings: Finding[];

  constructor(promise: number, when: string, complaints: string[]) {
    super(when);
    this.findings = complaints.map((what) => ({
      promise,
      at: Date.now(),
      about: [what.split(':')[0]],
      what: `${when}, ${what}`,
    }));
  }
}

async function until(
  world: World,
  promise: number,
  when: string,
  complaints: (snapshot: Snapshot) => string[] | Promise<string[]>,
) {
  const deadline = Date.now() + SETTLE_MS;
  for (;;) {
    world.sandbox.ended.throwIfAborted();
    const unapplied = world.git.isSynced
      ? []
      : [`Git: not all is applied (last error: ${String(world.git.lastError)})`];
    const left = [...unapplied, ...(await complaints(await world.snapshot()))];
    if (left.length === 0) return;
    if (Date.now() > deadline) throw new Unsettled(promise, when, left);
    await sleep(1000);
  }
}

/** Applies everything in a random order, with one cloud's Fleet and another's Secret held back until they are missed. */
export async function setUp(world: World, random: Random): Promise<void> {
  const { git, clouds } = world;
  const secrets = await Promise.all(clouds.map(({ name }) => world.api.get('Secret', `nodefleet/${name}`)));
  world.record.credentials.push(...secrets.flatMap(credentialsIn));
  const doomed = doomedFleetOn(random.pick(clouds.filter(({ groups }) => !groups)).name);
  const autoscaled = random.shuffle(clouds).slice(0, Math.ceil(clouds.length / 2));
  const manifests = [
    ...secrets.map(({ apiVersion, kind, metadata: { name, namespace }, data }) => ({
      apiVersion,
      kind,
      metadata: { name, namespace },
      data,
    })),
    ...clouds.flatMap((cloud) => fleetOn(cloud.name, autoscaled.includes(cloud))),
    ...doomed.slice(0, -1),
  ];
  const usesSecret = ({ kind, metadata, spec }: Json) => kind === 'Fleet' && spec[metadata.name]?.credentialsSecretRef;
  const [withoutSecret, withoutFleet] = random
    .shuffle(manifests.filter(usesSecret))
    .map(({ metadata }) => metadata.name);
  const missing = new Map(
    [
      [withoutSecret, 'Secret'],
      [withoutFleet, 'Fleet'],
    ].filter(([name]) => name) as [string, string][],
  );
  const isLate = ({ kind, metadata }: Json) => missing.get(metadata.name) === kind;

  for (const manifest of random.shuffle(manifests)) git[isLate(manifest) ? 'remove' : 'put'](manifest);
  await until(world, ANY_ORDER, 'at the start', ({ pools }) =>
    [...missing].flatMap(([name, kind]) => {
      const message =
        condition(
          pools.find(({ metadata }) => metadata.name === `${name}-a`),
          'Ready',
        )?.message ?? '';
      return new RegExp(`${kind} (nodefleet/)?${name} does not exist`).test(message)
        ? []
        : [`${name}-a: does not name the missing ${kind}`];
    }),
  );
  for (const manifest of manifests.filter(isLate)) git.put(manifest);
  await until(world, ANY_ORDER, 'at the start', ({ pools, ...rest }) => [
    ...amiss({ ...rest, pools }).filter((complaint) => !complaint.startsWith(DOOMED_FLEET)),
    ...pools.filter((pool) => !isReady(pool)).map(({ metadata }) => `${metadata.name}: is not Ready`),
  ]);

  await addStrangers(world);
  for (const manifest of clouds.flatMap((cloud) => workloadOn(cloud.name, autoscaled.includes(cloud))))
    git.put(manifest);
  world.record.stormAt = Date.now();
  world.lasting.push(world.sandbox.cloud.faults.add({ kind: 'never-joins', namePrefix: `${DOOMED_FLEET}-` }));
  git.put(doomed.at(-1));
  git.edit('NodePool', `${DOOMED_FLEET}-bad-rollout`, (spec) => {
    spec.template.revision = 'bad';
    spec.repair = DOOMED_REPAIR;
  });
}

/** The secret parts of a cloud's Secret. Of a private key, one line is enough to know it by. */
function credentialsIn({ data }: Json): string[] {
  const values = Object.entries<string>(data).filter(([key]) => /secret|token|key\.json/i.test(key));
  return values
    .map(([, encoded]) => Buffer.from(encoded, 'base64').toString())
    .map((value) => /PRIVATE KEY-----\\n.{64}\\n(.{64})/.exec(value)?.[1] ?? value);
}

/** The faults stop and the limits are lifted. Every pool must then be as Git has it, bar the two that are doomed. */
export async function converge(world: World): Promise<void> {
  const { git, sandbox } = world;
  for (const { id } of sandbox.cloud.faults.list())
    if (!world.lasting.some((fault) => fault.id === id)) sandbox.cloud.faults.clear(id);
  for (const kind of ['Fleet', 'NodePool']) {
    for (const { metadata, spec } of git.list(kind)) {
      if (spec.limits && !metadata.name.startsWith(DOOMED_FLEET))
        git.edit(kind, metadata.name, (edited) => delete edited.limits);
    }
  }
  world.note('calm', 'the faults have stopped');
  await until(world, 0, 'after the faults stopped', async (snapshot) => {
    await followAdvice(world, snapshot);
    return amiss(snapshot);
  });
}

/** In two cases the operator stops on purpose, and its status asks for a person. */
async function followAdvice(world: World, { pools, fleetNodes, machines }: Snapshot): Promise<void> {
  for (const pool of pools) {
    const { name, generation } = pool.metadata;
    if (name.startsWith(DOOMED_FLEET) || hasRole(name, 'steady') || pool.status?.observedGeneration !== generation)
      continue;
    if (world.git.isSynced && /any edit .* tries again/.test(condition(pool, 'Ready')?.message ?? '')) {
      world.note('advice', `${name} is edited, to try again`);
      world.git.edit('NodePool', name, (spec) => (spec.limits = { gpus: generation }));
    }
    if (condition(pool, 'RepairHalted')?.status !== 'True') continue;
    const works = (fleetNode: Json) =>
      machines.some(({ id, states }) => id === mark(fleetNode, 'instance-id') && states.at(-1)?.kubelet === 'ready');
    const broken = fleetNodes.filter(
      (each) => each.spec.pool === name && mark(each, 'joined-at') && !each.metadata.deletionTimestamp && !works(each),
    );
    if (broken.length < 2) continue;
    world.note('advice', `${broken[0].metadata.name} is deleted, since repair is halted`);
    await world.api.delete('FleetNode', broken[0].metadata.name);
  }
}

/** Watches the operator do nothing, through a restart such as an upgrade brings. */
export async function rest(world: World): Promise<void> {
  const { operators, record } = world;
  await until(world, 0, 'after the faults stopped', ({ fleets }) => fleets.flatMap(aftermath));
  await sleep(QUIET_MS);
  const leader = await operators.leader();
  const metrics = await fetch(`http://127.0.0.1:${await leader.started()}/metrics`);
  record.outputs['the metrics'] = await metrics.text();
  const from = Date.now();
  world.note('rest', `${leader.name} is replaced`);
  await sleep(REST_MS / 2);
  await leader.stop();
  await operators.leader(leader);
  await sleep(REST_MS / 2);
  record.rest = { from, to: Date.now() };
}

/** Deletes Secrets, Fleets and pools in a random order. Nothing of ours may be left. */
export async function tearDown(world: World, random: Random): Promise<void> {
  const { git } = world;
  world.note('teardown', 'everything is deleted');
  world.record.teardownAt = Date.now();
  // With no node left to move to, a budget would hold the last drains for good.
  for (const budget of git.list('PodDisruptionBudget')) git.remove(budget);
  const secrets = git.list('Secret');
  for (const manifest of random.shuffle([...secrets, ...git.list('Fleet'), ...git.list('NodePool')]))
    git.remove(manifest);
  world.later(3000, () => secrets.forEach((secret) => git.put(secret)));
  await until(world, ANY_ORDER, 'at the teardown', amiss);
}
