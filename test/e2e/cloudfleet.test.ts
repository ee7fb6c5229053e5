import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { cloudfleetConsole } from '../support/cloudfleet.js';
import { eventually, useSandbox } from '../support/sandbox.js';

const OPERATOR = { args: ['--inventory-interval', '300ms', '--no-leader-election', '--log-level', 'debug'] };
const sandbox = useSandbox({ operator: OPERATOR });
const WRONG_TOKEN = 'a-wrong-hetzner-token';
const TAINTS = [{ key: 'dedicated', value: 'web', effect: 'NoSchedule' }];
let remote;
let credentials;
let hetznerToken;

const secretOf = async (name) => {
  const { data } = await sandbox.get('Secret', `nodefleet/${name}`);
  return Object.fromEntries(Object.keys(data).map((key) => [key, atob(data[key])]));
};
const secret = (name, stringData) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'nodefleet' },
  stringData,
});
const object = (kind, name, spec) => ({ apiVersion: 'nodefleet.dev/v1alpha1', kind, metadata: { name }, spec });
const hetzner = (name = 'hetzner') => ({ hetzner: { credentialsSecretRef: { name } } });
const fleet = (name, spec = {}, settings = {}) =>
  object('Fleet', name, {
    ...hetzner(),
    cloudfleet: { clusterId: 'c1', credentialsSecretRef: { name: 'cloudfleet' }, ...settings },
    ...spec,
  });

/** Resolves with the Ready condition, once it has this reason for the current spec. */
const shows = (name, reason, kind = 'Fleet') =>
  eventually(async () => {
    const { metadata, status } = await sandbox.get(kind, name);
    expect(status.observedGeneration).toBe(metadata.generation);
    const ready = status.conditions.find(({ type }) => type === 'Ready');
    expect(ready).toMatchObject({ reason });
    return ready;
  });
const handedOver = async (manifest) => {
  await sandbox.apply(manifest);
  expect(await shows(manifest.metadata.name, 'HandedOver')).toMatchObject({ status: 'True' });
  return remote.get(manifest.metadata.name);
};
const gone = (name) => eventually(async () => expect(await sandbox.get('Fleet', name)).toBeUndefined());
const deleted = (name) => sandbox.delete('Fleet', name).then(() => gone(name));

beforeAll(async () => {
  const endpoints = Object.fromEntries(sandbox.env.NODEFLEET_CLOUD_ENDPOINTS.split(',').map((pair) => pair.split('=')));
  credentials = await secretOf('cloudfleet');
  hetznerToken = (await secretOf('hetzner')).token;
  remote = await cloudfleetConsole(endpoints, credentials);
});

it('runs the example, and calls no cloud itself', async () => {
  await sandbox.apply(readFileSync('examples/cloudfleet.yaml', 'utf8'));
  await shows('cloudfleet', 'HandedOver');
  expect(sandbox.cloud.calls.cloudfleet.writes).toBe(1);
  expect(sandbox.cloud.calls.hetzner).toEqual({ reads: 0, writes: 0 });
});

describe.concurrent('a Fleet that is handed over', () => {
  it('is created, updated and deleted', async () => {
    const controllerRoleArn = 'arn:aws:iam::123456789012:role/cloudfleet';
    const constraints = {
      'kubernetes.io/arch': ['arm64'],
      'karpenter.sh/capacity-type': ['spot'],
      'cfke.io/instance-family': ['cax', 'm7g'],
      'topology.kubernetes.io/region': ['eu-central-1', 'fsn1'],
    };
    const settings = { limits: { cpu: 32 }, constraints, scalingProfile: 'aggressive' };
    const clouds = { aws: { controllerRoleArn }, gcp: { projectId: 'my-project', enabled: false } };
    expect(await handedOver(fleet('life', { ...settings, ...clouds }))).toMatchObject({
      ...settings,
      hetzner: { enabled: true },
      aws: { enabled: true, controllerRoleArn },
      gcp: { enabled: false, project: 'my-project' },
    });

    const plain = await handedOver(fleet('life'));
    expect([plain.limits, plain.aws, plain.gcp, plain.scalingProfile]).toEqual([
      undefined,
      undefined,
      undefined,
      'conservative',
    ]);
    expect(plain.constraints['kubernetes.io/arch']).toEqual(['amd64']);

    await deleted('life');
    expect(await remote.get('life')).toBeUndefined();
  });

  it('is corrected after drift, keeps what only Cloudfleet knows, and is made again when removed', async () => {
    await handedOver(fleet('drift', { limits: { cpu: 8 } }));
    await remote.edit('drift', { limits: { cpu: 999 }, taints: TAINTS });
    await eventually(async () => expect((await remote.get('drift')).limits).toEqual({ cpu: 8 }));
    expect(await remote.get('drift')).toMatchObject({ taints: TAINTS, ready: true });

    await remote.delete('drift');
    await eventually(async () => expect(await remote.get('drift')).toMatchObject({ limits: { cpu: 8 } }));
  });

  it('takes over an existing Fleet only with adopt', async () => {
    await remote.create({ id: 'theirs', hetzner: { apiKey: 'old' }, limits: { cpu: 4 }, taints: TAINTS });
    const before = await remote.get('theirs');
    await sandbox.apply(fleet('theirs'));
    await shows('theirs', 'AlreadyExists');
    await deleted('theirs');
    expect(await remote.get('theirs')).toEqual(before);

    expect(await handedOver(fleet('theirs', { limits: { cpu: 16 } }, { adopt: true }))).toMatchObject({
      limits: { cpu: 16 },
      taints: TAINTS,
      created_at: before.created_at,
    });
  });

  it('owns what it created even when the answer was lost', async (context) => {
    sandbox.fault({ kind: 'lose-response', provider: 'cloudfleet', namePrefix: 'lost', count: 1 }, context);
    expect(await handedOver(fleet('lost'))).toMatchObject({ ready: true });
    expect(sandbox.cloud.faults.list()).toEqual([]);
  });

  it('honours Protect and Orphan', async () => {
    await handedOver(fleet('kept', {}, { deletionPolicy: 'Protect' }));
    await sandbox.delete('Fleet', 'kept');
    await shows('kept', 'DeletionProtected');
    await sandbox.patch('Fleet', 'kept', { spec: { cloudfleet: { deletionPolicy: 'Orphan' } } });
    await gone('kept');
    expect(await remote.get('kept')).toBeDefined();
  });

  it('is taken back only by way of Orphan', async () => {
    await handedOver(fleet('back'));
    for (const cloudfleet of [null, { clusterId: 'c2' }]) {
      await expect(sandbox.patch('Fleet', 'back', { spec: { cloudfleet } })).rejects.toThrow(
        'leave the remote Fleet running',
      );
    }
    await handedOver(fleet('back', {}, { deletionPolicy: 'Orphan' }));
    await sandbox.patch('Fleet', 'back', { spec: { cloudfleet: null } });
    await shows('back', 'Ready');
    await eventually(async () => expect((await sandbox.get('Fleet', 'back')).metadata.annotations).toBeUndefined());
    await deleted('back');
    expect(await remote.get('back')).toBeDefined();
  });

  it('takes its Secrets in any order, mirrors readiness, and sends a new token', async () => {
    await sandbox.apply(fleet('order', hetzner('late-token'), { credentialsSecretRef: { name: 'late' } }));
    expect((await shows('order', 'SecretNotFound')).message).toBe('Secret nodefleet/late does not exist');
    await sandbox.apply(
      secret('late', { ...credentials, tokenSecret: 'wrong' }),
      secret('late-token', { token: WRONG_TOKEN }),
    );
    await shows('order', 'CredentialsRejected');
    await sandbox.apply(secret('late', { ...credentials, tokenSecret: `${credentials.tokenSecret}\r\n` }));
    expect((await shows('order', 'RemoteNotReady')).message).toBe('Cloudfleet: Hetzner refuses the token [hidden]');
    await sandbox.apply(secret('late-token', { token: `${hetznerToken}\n` }));
    await shows('order', 'HandedOver');

    await Promise.all(['late', 'late-token'].map((name) => sandbox.delete('Secret', `nodefleet/${name}`)));
    await shows('order', 'SecretNotFound');
    await deleted('order');
    expect(await remote.get('order')).toBeUndefined();
  });

  it('names what cannot be honoured, whether we or Cloudfleet refuse it', async () => {
    await sandbox.apply(fleet('refused', { limits: { cpu: 8, nodes: 3 }, taints: TAINTS }));
    expect((await shows('refused', 'InvalidSettings')).message).toContain('limits.nodes, taints');
    await sandbox.apply(fleet('refused', { constraints: { 'cfke.io/instance-family': ['missing1'] } }));
    expect((await shows('refused', 'InvalidSettings')).message).toContain('400: constraints.cfke.io/instance-family');
    await sandbox.apply(fleet('refused', {}, { clusterId: 'missing' }));
    expect((await shows('refused', 'InvalidSettings')).message).toContain('404: cluster not found');
    expect(await remote.get('refused')).toBeUndefined();
    await deleted('refused');
  });

  it('changes nothing while paused', async () => {
    const before = await handedOver(fleet('paused'));
    await sandbox.apply(fleet('paused', { paused: true, limits: { cpu: 2 } }));
    expect((await shows('paused', 'Paused')).message).toContain('limits.cpu');
    expect(await remote.get('paused')).toEqual(before);
  });

  it('waits until the machines that it had are gone, and its pools launch nothing', async () => {
    await sandbox.apply(object('Fleet', 'busy', hetzner()), object('NodePool', 'busy', { fleet: 'busy', replicas: 1 }));
    await shows('busy', 'Ready', 'NodePool');
    await sandbox.apply(fleet('busy'));
    await shows('busy', 'FleetHasMachines');
    await sandbox.patch('NodePool', 'busy', { spec: { replicas: 2 } });
    await shows('busy', 'FleetHandedOver', 'NodePool');
    expect(sandbox.cloud.machines()).toHaveLength(1);
    expect(await remote.get('busy')).toBeUndefined();

    await sandbox.delete('NodePool', 'busy');
    await shows('busy', 'HandedOver');
    await eventually(async () => expect((await sandbox.get('Fleet', 'busy')).status.pools).toBe(0));
    expect(sandbox.cloud.machines()).toEqual([]);
  });
});

it('writes nothing at rest, not even after a restart', async () => {
  await sandbox.operator.stop(3000);
  const { calls } = sandbox.cloud;
  const before = { ...calls.cloudfleet, audit: sandbox.auditWrites().length };
  const fleets = await sandbox.list('Fleet');
  await sandbox.startOperator(OPERATOR);
  await eventually(() => calls.cloudfleet.reads > before.reads + 5 * fleets.length);
  expect(calls.cloudfleet.writes).toBe(before.writes);
  expect(sandbox.auditWrites().slice(before.audit)).toEqual([]);
});

it('shows no secret in a Fleet, an Event or the log', async () => {
  const events = await sandbox.list('Event');
  expect(events.map(({ reason }) => reason)).toEqual(expect.arrayContaining(['Created', 'Updated', 'Adopted']));
  const log = readFileSync(`${sandbox.paths.logs}/operator-1.log`, 'utf8');
  const shown = JSON.stringify([await sandbox.list('Fleet'), events]) + log;
  for (const value of [hetznerToken, WRONG_TOKEN, credentials.tokenSecret, remote.accessToken]) {
    expect(shown).not.toContain(value);
  }
});
