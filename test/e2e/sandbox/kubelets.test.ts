import { beforeAll, describe, expect, test } from 'vitest';
import { renderUserData } from '../../../src/bootstrap/user-data.js';
import { caCertHash } from '../../../src/sandbox/kubelets/kubeadm-discovery.js';
import { nodeOf } from '../../bootstrap/fixtures.js';
import { launch, ROW, tokenFields, userData } from '../../sandbox/fixtures.js';
import { eventually, useSandbox } from '../../support/sandbox.js';

const sandbox = useSandbox({ operator: false, catalog: [ROW], heartbeatMs: 1000 });

function tokenSecret(token?: string) {
  const stringData = tokenFields(token);
  const metadata = { name: `bootstrap-token-${stringData['token-id']}`, namespace: 'kube-system' };
  return { apiVersion: 'v1', kind: 'Secret', type: 'bootstrap.kubernetes.io/token', metadata, stringData };
}

beforeAll(() => sandbox.apply(tokenSecret()));

function boot(name: string, settings = {}) {
  const caHash = caCertHash(sandbox.controlPlane.ca);
  return launch(sandbox.cloud, name, { userData: userData({ name, caHash, ...settings }) });
}

const ready = (object) => object?.status.conditions?.find(({ type }) => type === 'Ready')?.status;

function becomes(kind: string, name: string, status: string) {
  return eventually(async () => {
    const object = await sandbox.get(kind, name);
    expect(ready(object)).toBe(status);
    return object;
  });
}

function podOn(name: string) {
  const spec = { nodeSelector: { 'kubernetes.io/hostname': name }, containers: [{ name: 'app', image: 'app' }] };
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec };
}

describe.concurrent('a simulated machine', () => {
  test('registers as its user data says, in one write, and then renews its Lease', async () => {
    boot('plain', {
      version: '1.30',
      api: 'v1beta3',
      args: { 'node-labels': 'tier=web,empty=' },
      taints: [{ key: 'dedicated', value: 'web', effect: 'NoSchedule' }],
      kubelet: { maxPods: 30, kubeReserved: { cpu: '100m', memory: '412Mi' }, systemReserved: { cpu: '50m' } },
    });
    const node = await becomes('Node', 'plain', 'True');
    expect(node.metadata.labels).toMatchObject({ tier: 'web', empty: '', 'kubernetes.io/arch': 'arm64' });
    expect(node.spec.taints).toContainEqual({ key: 'dedicated', value: 'web', effect: 'NoSchedule' });
    expect(node.spec.providerID).toBeUndefined();
    expect(node.status.capacity).toMatchObject({ cpu: '2', memory: '4Gi' });
    expect(node.status.allocatable).toMatchObject({ cpu: '1850m', memory: '3584Mi', pods: '30' });
    expect(node.status.nodeInfo.kubeletVersion).toBe('v1.30.0');

    const renewTime = async () => (await sandbox.get('Lease', 'kube-node-lease/plain')).spec.renewTime;
    const first = await eventually(renewTime);
    await eventually(async () => (await renewTime()) > first);
    const writes = sandbox
      .auditWrites('kubelets')
      .filter(({ name, resource }) => name === 'plain' && resource !== 'leases');
    expect(writes).toMatchObject([{ verb: 'create', resource: 'nodes', code: 201 }]);
  });

  test.for([
    ['advertised', undefined],
    ['balanced', 'balancer.test:443'],
  ] as const)("joins by the operator's own user data, through the %s endpoint", async ([nodeName, joinEndpoint]) => {
    const data = async (key: string) => (await sandbox.get('ConfigMap', key)).data;
    const facts = {
      clusterInfo: await data('kube-public/cluster-info'),
      kubeadmConfig: await data('kube-system/kubeadm-config'),
      kubeletConfig: await data('kube-system/kubelet-config'),
    };
    const node = nodeOf({ facts, nodeName, labels: { tier: 'no' }, bootstrap: { kubeadm: { joinEndpoint } } });
    launch(sandbox.cloud, nodeName, { userData: renderUserData(node) });
    expect((await becomes('Node', nodeName, 'True')).metadata.labels.tier).toBe('no');
  });

  test('gets its providerID from the cloud controller manager', async () => {
    const { providerID } = boot('external', { args: { 'cloud-provider': 'external' } });
    await eventually(async () => expect((await sandbox.get('Node', 'external')).spec).toEqual({ providerID }));
  });

  test('registers a wrong providerID under that fault', async (context) => {
    sandbox.fault({ kind: 'wrong-provider-id', namePrefix: 'impostor' }, context);
    const { providerID } = boot('impostor');
    const { spec } = await becomes('Node', 'impostor', 'True');
    expect(spec.providerID).toMatch(/^acme:/);
    expect(spec.providerID).not.toBe(providerID);
  });

  test.for([
    ['wrong-token', { token: 'abcdef.ffffffffffffffff' }, /token is wrong/],
    ['wrong-ca', { caHash: 'sha256:00' }, /CA is not the pinned one/],
    ['role-label', { args: { 'node-labels': 'node-role.kubernetes.io/worker=' } }, /may not set the label node-role/],
    ['bad-label', { args: { 'node-labels': 'tier=a b' } }, /metadata.labels: Invalid value/],
  ] as const)('does not join: %s', async ([name, settings, problem]) => {
    const machine = boot(name, settings);
    await eventually(() => expect(machine.joinProblem).toMatch(problem));
    expect(await sandbox.get('Node', name)).toBeUndefined();
  });

  test('keeps trying until its token exists', async () => {
    const token = 'ghijkl.0123456789abcdef';
    const machine = boot('early', { token });
    await eventually(() => expect(machine.joinProblem).toMatch(/unknown or revoked/));
    await sandbox.apply(tokenSecret(token));
    await becomes('Node', 'early', 'True');
    await eventually(() => machine.joinProblem === undefined);
  });

  test('holds its pods while its kubelet is dead, and lets them go when it is back', async () => {
    const { id } = boot('mortal');
    await sandbox.apply(podOn('mortal'));
    await becomes('Pod', 'mortal', 'True');

    sandbox.cloud.setKubelet(id, 'not-ready');
    await becomes('Node', 'mortal', 'False');
    sandbox.cloud.stop(id);
    await sandbox.delete('Pod', 'mortal');
    await becomes('Node', 'mortal', 'Unknown');
    await becomes('Pod', 'mortal', 'False');

    sandbox.cloud.start(id);
    await becomes('Node', 'mortal', 'True');
    await eventually(async () => expect(await sandbox.get('Pod', 'mortal')).toBeUndefined());

    sandbox.cloud.remove(id);
    await becomes('Node', 'mortal', 'Unknown');
  });
});

test('a machine that boots while the API server is down joins afterwards, and runs a Deployment', async () => {
  await sandbox.restartApiServer(() => boot('late'));
  const labels = { app: 'late' };
  const template = { metadata: { labels }, spec: podOn('late').spec };
  const spec = { replicas: 2, selector: { matchLabels: labels }, template };
  await sandbox.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'late' }, spec });
  await eventually(async () => expect((await sandbox.get('Deployment', 'late')).status.availableReplicas).toBe(2));
});

test("the operator's account has its own permissions and no more", async () => {
  const canI = async (...what: string[]) =>
    (await sandbox.run(['kubectl', '--kubeconfig', sandbox.paths.operatorKubeconfig, 'auth', 'can-i', ...what])).code;
  expect(await canI('list', 'secrets', '-n', 'nodefleet')).toBe(0);
  expect(await canI('create', 'secrets', '-n', 'kube-system')).toBe(0);
  expect(await canI('list', 'secrets', '-n', 'kube-system')).toBe(1);
});
