import fc from 'fast-check';
import { expect, it } from 'vitest';
import { renderUserData, UserDataTooLarge } from '../../src/bootstrap/user-data.js';
import { filesOf, readYaml } from './files.js';
import { CA, CA_HASH, GUEST, nodeOf } from './fixtures.js';

const TOKEN = 'abcdef.0123456789abcdef';
const fileOf = (name, overrides) => filesOf(renderUserData(nodeOf(overrides)))[`/etc/nodefleet/${name}`];
const joinOf = (overrides) => readYaml(fileOf('kubeadm-join.yaml', overrides));

it('joins under its name, with its taints and the labels that a kubelet may set', () => {
  const own = ['a.node.kubernetes.io/x', 'kubernetes.io/arch', 'notkubernetes.io/x', 'tier'];
  const others = ['node-role.kubernetes.io/web', 'kubernetes.io/role', 'x.k8s.io/y', 'xnode.kubernetes.io/x'];
  const labels = Object.fromEntries([...others, ...own].map((key) => [key, 'on']));
  const taints = [{ key: 'no', value: '010', effect: 'NoSchedule' }];
  expect(joinOf({ labels, taints, bootstrap: { externalCloudProvider: true } })).toMatchObject({
    apiVersion: 'kubeadm.k8s.io/v1beta4',
    discovery: {
      bootstrapToken: { apiServerEndpoint: 'control-plane.sandbox.test:6443', token: TOKEN, caCertHashes: [CA_HASH] },
    },
    nodeRegistration: {
      name: 'web-1',
      taints,
      kubeletExtraArgs: [
        { name: 'cloud-provider', value: 'external' },
        { name: 'node-labels', value: own.map((key) => `${key}=on`).join(',') },
      ],
    },
  });
});

it('speaks v1beta3 to a kubeadm before 1.31', () => {
  const join = joinOf({ facts: { version: 'v1.30.9' }, version: '1.30', labels: { tier: 'web' } });
  expect(join.apiVersion).toBe('kubeadm.k8s.io/v1beta3');
  expect(join.nodeRegistration.kubeletExtraArgs).toEqual({ 'node-labels': 'tier=web' });
});

it('keeps the kubelet on a joinEndpoint that cluster-info does not name', () => {
  const overrides = { bootstrap: { kubeadm: { joinEndpoint: 'api.example.com:443' } } };
  const kubeConfigPath = '/etc/nodefleet/discovery.yaml';
  expect(joinOf(overrides).discovery).toEqual({ file: { kubeConfigPath }, tlsBootstrapToken: TOKEN });
  expect(readYaml(fileOf('discovery.yaml', overrides)).clusters[0].cluster).toEqual({
    server: 'https://api.example.com:443',
    'certificate-authority-data': btoa(CA),
  });
});

it('patches the kubelet with what the pool sets, and nothing else', () => {
  const patchOf = (kubelet) => readYaml(fileOf('patches/kubeletconfiguration+merge.yaml', { kubelet }));
  const kubelet = { maxPods: 30, systemReserved: { memory: '1Gi' }, allowedUnsafeSysctls: ['kernel.msg*'] };
  const head = { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration' };
  expect(patchOf(undefined)).toEqual(head);
  expect(patchOf({ ...kubelet, kubeReserved: { cpu: 1, 'ephemeral-storage': '2Gi' } })).toEqual({
    ...head,
    ...kubelet,
    kubeReserved: { cpu: '1', 'ephemeral-storage': '2Gi' },
  });
});

it("gives containerd the cluster's cgroup driver", () => {
  const facts = { kubeletConfig: { kubelet: 'cgroupDriver: cgroupfs' } };
  expect(fileOf('containerd.toml')).toContain('SystemdCgroup = true');
  expect(fileOf('containerd.toml', { facts })).toContain('SystemdCgroup = false');
});

it('holds the token in one file that only root reads', () => {
  const { write_files: files } = readYaml(renderUserData(nodeOf()));
  expect(files.filter(({ content }) => content.includes(TOKEN))).toMatchObject([
    { path: '/etc/nodefleet/kubeadm-join.yaml', permissions: '0600' },
  ]);
});

it('does not depend on the order of labels, taints or settings', () => {
  const render = (keys) =>
    renderUserData(
      nodeOf({
        labels: Object.fromEntries(keys.map((key) => [key, key])),
        taints: keys.map((key) => ({ key, effect: 'NoSchedule' })),
        kubelet: { allowedUnsafeSysctls: keys, kubeReserved: Object.fromEntries(keys.map((key) => [key, '1'])) },
      }),
    );
  expect(render(['cpu', 'memory'])).toBe(render(['memory', 'cpu']));
});

it('carries any command unchanged, in ASCII, and outside the script', () => {
  const awkward = fc.constantFrom(
    ...`'"\\#: \t\n\r\u0085\u2028\u007F`.split(''),
    '$(id)',
    '{{ x }}',
    '---',
    'EOF',
    '|',
  );
  const command = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: 'grapheme-ascii' })), minLength: 1 });
  const script = fileOf('join.sh', { preJoin: ['true'] });
  const property = fc.property(command, (text) => {
    const userData = renderUserData(nodeOf({ preJoin: [text] }));
    expect(userData).toMatch(/^#cloud-config\n[ -~\n]*$/);
    expect(filesOf(userData)).toMatchObject({
      '/etc/nodefleet/pre-join/0.sh': `${text}\n`,
      '/etc/nodefleet/join.sh': script,
    });
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

it('fits the limit to the byte, and past it names both sizes', () => {
  const size = renderUserData(nodeOf()).length;
  const render = (userDataLimitBytes) => () => renderUserData(nodeOf({ guest: { ...GUEST, userDataLimitBytes } }));
  expect(size).toBeLessThan(8192);
  expect(render(size)).not.toThrow();
  expect(render(size - 1)).toThrow(UserDataTooLarge);
  expect(render(size - 1)).toThrow(new RegExp(`${size} bytes.* ${size - 1}`));
});
