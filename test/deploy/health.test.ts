import { expect, test } from 'vitest';
import type { Problem } from '../../src/model/problem.js';
import { condition, kstatus, pausedCondition } from '../../src/planning/conditions.js';
import { filesUnder, objectsIn, readText } from '../support/files.js';
import { needProgram } from '../support/programs.js';
import { run, stdoutOf } from '../support/run.js';

const READY = { reason: 'Ready', message: '3 of 3 nodes ready' };
const LAUNCHING = { reason: 'Launching', message: 'waiting for 3 nodes' };
const NO_FLEET = { reason: 'FleetNotFound', message: 'there is no Fleet prod' };
const REJECTED = { reason: 'CredentialsRejected', message: 'hetzner said "no"', stalled: true };
const WINDOW = condition('UpToDate', false, { reason: 'OutsideWindow', message: 'the next window opens on Saturday' });
const [UNSEEN, PAUSED] = ['waiting for the operator to see this spec', pausedCondition('NodePool web').message];

/** Its conditions come from the operator's own functions. */
function pool(waiting?: Problem, { paused = false, more = [] as object[], metadata = {} } = {}) {
  const conditions = [
    ...kstatus(waiting, READY, paused),
    pausedCondition(paused ? 'NodePool web' : undefined),
    ...more,
  ];
  return { metadata: { generation: 2, ...metadata }, status: { observedGeneration: 2, conditions } };
}

const [crd] = objectsIn(readText('config/crd/nodepools.yaml'));
const firstStatus = crd.spec.versions[0].schema.openAPIV3Schema.properties.status.default;
const edited = { metadata: { generation: 3 } };
const deleted = { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } };

const FIXTURES = [
  ['just created', { metadata: { generation: 1 }, status: firstStatus }, 'InProgress', 'Progressing', UNSEEN],
  ['ready, and then edited', pool(undefined, edited), 'InProgress', 'Progressing', UNSEEN],
  ['stalled, and then edited', pool(REJECTED, edited), 'InProgress', 'Progressing', UNSEEN],
  ['launching', pool(LAUNCHING), 'InProgress', 'Progressing', LAUNCHING.message],
  ['without its Fleet', pool(NO_FLEET), 'InProgress', 'Progressing', NO_FLEET.message],
  ['steady', pool(), 'Current', 'Healthy', READY.message],
  ['waiting for its window', pool(undefined, { more: [WINDOW] }), 'Current', 'Healthy', READY.message],
  ['stalled', pool(REJECTED), 'Failed', 'Degraded', REJECTED.message],
  ['paused and whole', pool(undefined, { paused: true }), 'Current', 'Suspended', PAUSED],
  ['paused and short', pool(LAUNCHING, { paused: true }), 'InProgress', 'Suspended', PAUSED],
  ['paused and stalled', pool(REJECTED, { paused: true }), 'Failed', 'Degraded', REJECTED.message],
  ['being deleted', pool(undefined, deleted), 'Terminating', 'Progressing', READY.message],
] as const;

/** The rules by which Flux and Helm judge a custom resource. */
function byKstatus({ metadata, status: { observedGeneration, conditions = [] } }) {
  if (metadata.deletionTimestamp) return 'Terminating';
  if (observedGeneration !== undefined && observedGeneration !== metadata.generation) return 'InProgress';
  const flag = conditions.find(({ type, status }) => ['Reconciling', 'Stalled'].includes(type) && status === 'True');
  if (flag) return flag.type === 'Stalled' ? 'Failed' : 'InProgress';
  return conditions.some(({ type, status }) => type === 'Ready' && status !== 'True') ? 'InProgress' : 'Current';
}

function toLua(value): string {
  if (typeof value !== 'object') return JSON.stringify(value);
  if (Array.isArray(value)) return `{${value.map(toLua).join()}}`;
  const members = Object.entries(value).map(([key, member]) => `${key} = ${toLua(member)}`);
  return `{${members.join()}}`;
}

const [{ data: scripts }] = objectsIn(readText('deploy/gitops/argocd/argocd-cm.patch.yaml'));

test.for(FIXTURES)('kstatus judges a pool that is %s', ([, object, expected]) => {
  expect(byKstatus(object)).toBe(expected);
});

test.for(FIXTURES)('the Argo CD script judges a pool that is %s', async ([, object, , status, message], context) => {
  const program = `
    local env = {obj = ${toLua(object)}, ipairs = ipairs}
    local script = [==[${scripts['resource.customizations.health.nodefleet.dev_NodePool']}]==]
    local check = setfenv and setfenv(assert(loadstring(script)), env) or assert(load(script, "health", "t", env))
    getmetatable("").__index = nil
    local health = check()
    io.write(health.status, ": ", health.message)`;
  const lua = needProgram(context, 'lua5.1', 'lua');
  expect(stdoutOf(await run([lua, '-'], process.env, program))).toBe(`${status}: ${message}`);
});

test('Fleets have the same script as pools', () => {
  expect(scripts['resource.customizations.health.nodefleet.dev_Fleet']).toBe(
    readText('deploy/gitops/argocd/health.lua'),
  );
});

test('no GitOps example deletes pools along with itself, or recreates them', () => {
  const objects = filesUnder('deploy/gitops', /\.yaml$/).flatMap((path) => objectsIn(readText(path)));
  const fleets = (kind) => objects.find((object) => object.kind === kind && object.metadata.name === 'fleets');
  expect(fleets('Application').metadata.finalizers).toBeUndefined();
  expect(fleets('Application').spec.syncPolicy.syncOptions.join()).not.toMatch(/Replace|Force/);
  expect(fleets('Kustomization').spec.deletionPolicy).toBe('Orphan');
  expect(fleets('Kustomization').spec.force).toBeUndefined();
});
