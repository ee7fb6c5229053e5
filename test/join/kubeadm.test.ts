// A real kubelet joins by the operator's user data. See docs/bootstrap.md for what is real and what stands in.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { CONTROL_PLANE_HOST } from '../../src/sandbox/control-plane/pki.js';
import { podOf } from '../support/manifests.js';
import { run, stdoutOf } from '../support/run.js';
import { eventually, useSandbox } from '../support/sandbox.js';
import { scenario } from '../support/scenario.js';
import { boot } from './machine.js';

if (process.getuid?.() !== 0) throw new Error('npm run test:join makes namespaces and cgroups, so it needs root');
const tools = stdoutOf(await run(['scripts/check-tools.sh', 'join'])).trim();
const sandbox = useSandbox({ operator: false });

const ROLE = 'node-role.kubernetes.io/web';
const DEDICATED = { key: 'dedicated', value: 'web', effect: 'NoSchedule' };
const TEXT = `"double" $(reboot) \`halt\` $HOME é`;

const CONTAINERD = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "images.test/sleep:1"
restrict_oom_score_adj = true
disable_apparmor = true
cni.bin_dir = "/run/bin/cni"`;
const NETWORK = {
  cniVersion: '0.4.0',
  name: 'pods',
  plugins: [{ type: 'ptp', ipam: { type: 'host-local', subnet: '10.244.0.0/24' } }],
};
const writing = (path: string, content: string) =>
  `mkdir -p "$(dirname ${path})"\ncat >${path} <<'END'\n${content}\nEND`;

/** Has kubeadm itself write the ConfigMaps and roles, for a machine without systemd, iptables or spare privileges. */
beforeAll(async () => {
  const { dir, kubeconfig } = sandbox.paths;
  const documents = [
    {
      apiVersion: 'kubeadm.k8s.io/v1beta4',
      kind: 'InitConfiguration',
      localAPIEndpoint: { advertiseAddress: '192.0.2.1' },
      nodeRegistration: { criSocket: 'unix:///run/containerd/containerd.sock' },
    },
    {
      apiVersion: 'kubeadm.k8s.io/v1beta4',
      kind: 'ClusterConfiguration',
      kubernetesVersion: await sandbox.controlPlane.client('admin').serverVersion(),
      controlPlaneEndpoint: `${CONTROL_PLANE_HOST}:6443`,
    },
    {
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      cgroupDriver: 'cgroupfs',
      oomScoreAdj: 0,
      failSwapOn: false,
      makeIPTablesUtilChains: false,
      resolvConf: '/etc/resolv.conf',
    },
  ];
  const config = join(dir, 'kubeadm.yaml');
  writeFileSync(config, documents.map((document) => stringify(document)).join('---\n'));
  const { data } = await sandbox.get('ConfigMap', 'kube-public/cluster-info');
  for (const phase of [['upload-config', 'all'], ['bootstrap-token']]) {
    stdoutOf(
      await sandbox.run([
        `${tools}/kubeadm`,
        'init',
        'phase',
        ...phase,
        '--config',
        config,
        '--kubeconfig',
        kubeconfig,
      ]),
    );
  }
  // kubeadm advertised the kubeconfig's loopback address, and made a token that no machine may fall back on.
  await sandbox.patch('ConfigMap', 'kube-public/cluster-info', { data });
  for (const { metadata } of await tokens()) await sandbox.delete('Secret', `kube-system/${metadata.name}`);
  await sandbox.startOperator();
});

const tokens = () => sandbox.list('Secret', { fieldSelector: 'type=bootstrap.kubernetes.io/token' });

test.for([
  ['by-token', 6443, {}],
  ['by-endpoint', 8443, { joinEndpoint: `${CONTROL_PLANE_HOST}:8443` }],
] as const)('a real kubelet joins %s, turns READY and runs a pod', async ([name, port, kubeadm]) => {
  const pool = scenario(sandbox, name);
  // No simulated kubelet may take the real one's place.
  sandbox.fault({ kind: 'never-joins' });
  const template = {
    constraints: { 'kubernetes.io/arch': [process.arch === 'arm64' ? 'arm64' : 'amd64'] },
    labels: { tier: 'no', [ROLE]: name },
    taints: [DEDICATED],
    kubelet: { maxPods: 30 },
    preJoin: [
      writing('/etc/containerd/config.toml', CONTAINERD),
      writing('/etc/cni/net.d/pods.conflist', JSON.stringify(NETWORK)),
      `echo 'preJoin says ${TEXT}'`,
    ],
  };
  await pool.apply({ replicas: 1, template }, { bootstrap: { kubeadm } });
  await eventually(async () => expect(await pool.fleetNodes()).toMatchObject([{ status: { phase: 'NOT_CONNECTED' } }]));
  expect(await tokens()).toHaveLength(1);

  const [bought] = pool.machines();
  const machine = await boot(bought, { tools, apiServer: sandbox.controlPlane.server, port });
  await eventually(() => machine.output().includes('join.sh ended'));
  expect(machine.output()).toContain('join.sh ended with 0');
  expect(machine.output()).toContain(`preJoin says ${TEXT}\n`);

  await pool.settled(1);
  expect(await pool.fleetNodes()).toMatchObject([{ status: { phase: 'READY' } }]);
  const [node] = await pool.nodes();
  expect(node).toMatchObject({
    metadata: { labels: template.labels },
    spec: { providerID: bought.providerID, taints: [DEDICATED] },
    status: {
      allocatable: { pods: '30' },
      nodeInfo: { containerRuntimeVersion: expect.stringMatching(/^containerd:/) },
    },
  });
  expect(sandbox.auditWrites(`system:node:${bought.name}`)).toContainEqual(
    expect.objectContaining({ verb: 'create', resource: 'nodes', code: 201 }),
  );
  expect(await tokens()).toEqual([]);

  // The token is gone, so from here on the kubelet has only its certificate.
  const containers = [{ name: 'app', image: 'images.test/sleep:1', imagePullPolicy: 'Never' }];
  await sandbox.apply(podOf(name, { nodeSelector: { [ROLE]: name }, tolerations: [DEDICATED], containers }));
  await eventually(async () => expect((await sandbox.get('Pod', name)).status).toMatchObject({ phase: 'Running' }));
});
