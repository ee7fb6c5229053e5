import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { renderUserData } from '../../src/bootstrap/user-data.js';
import { filesOf } from './files.js';
import { GUEST, nodeOf, ON_K3S } from './fixtures.js';

const REAL = 'bash sh awk sed sort tail mkdir cp chmod touch rm';
const RELEASES = '1.34.10-1.1 1.34.3-1.1 1.34.2-1.1 1.33.11-1.1 1.33.9-1.1';
const STAND_INS = {
  ...Object.fromEntries(
    'modprobe sysctl swapoff apt-get apt-mark systemctl kubeadm sleep'.split(' ').map((name) => [name, '']),
  ),
  curl: 'touch "$5"',
  'apt-cache': `for release in ${RELEASES}; do echo "  $2 | $release | mirror Packages"; done`,
};
const failOnce = (when) => `[[ $1 != ${when} || -e $HOME/failed-$1 ]] || { touch "$HOME/failed-$1"; exit 1; }`;

/** Runs the join script with /etc in a temporary folder, and a PATH on which all that changes a machine only logs. */
function boot(overrides, { programs = {}, image = {} } = {}) {
  const root = mkdtempSync(join(tmpdir(), 'nodefleet-join-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const write = (path, content, mode) => {
    mkdirSync(dirname(root + path), { recursive: true });
    writeFileSync(root + path, content.replaceAll('/etc/', `${root}/etc/`), { mode });
  };
  const stock = {
    '/etc/fstab': '',
    '/etc/default/kubelet': 'KUBELET_EXTRA_ARGS=\n',
    '/etc/apt/sources.list.d/.keep': '',
  };
  const files = { '/log': '', ...stock, ...image, ...filesOf(renderUserData(nodeOf(overrides))) };
  for (const [path, content] of Object.entries(files)) write(path, content);
  for (const [name, body] of Object.entries({ ...STAND_INS, ...programs })) {
    write(`/bin/${name}`, `#!/usr/bin/env bash\necho "${name} $*" >>"$HOME/log"\n${body}\n`, 0o755);
  }
  for (const path of execFileSync('bash', ['-c', `type -P ${REAL}`], { encoding: 'utf8' })
    .trim()
    .split('\n')) {
    symlinkSync(path, join(root, 'bin', path.split('/').at(-1)));
  }

  const env = { PATH: `${root}/bin`, HOME: root };
  const { status, stdout, stderr } = spawnSync('bash', [`${root}/etc/nodefleet/join.sh`], { env, encoding: 'utf8' });
  const read = (path) => (existsSync(root + path) ? readFileSync(root + path, 'utf8').replaceAll(root, '') : undefined);
  return { status, output: stdout + stderr, log: read('/log'), read };
}

it('takes a stock image to a joined node, and leaves no token in its files or output', () => {
  const image = { '/etc/fstab': '/dev/sda1 / ext4 defaults 0 1\n/swap.img\tnone\tswap\tsw\t0\t0\n' };
  const { status, output, log, read } = boot({}, { image });
  expect([status, output]).toEqual([0, '']);
  expect(log).toMatch(/^modprobe.*swapoff.*apt-get install.* containerd .*restart containerd\nkubeadm join/s);
  expect(log).toContain('kubeadm join --config /etc/nodefleet/kubeadm-join.yaml --node-name web-1\n');
  expect(read('/etc/fstab')).toMatch(/^\/dev\/sda1.*\n#\/swap.img/);
  expect(read('/etc/apt/sources.list.d/kubernetes-1.34.list')).toContain(
    'https://pkgs.k8s.io/core:/stable:/v1.34/deb/ /',
  );
  expect(read('/etc/containerd/config.toml')).toContain('SystemdCgroup');
  expect(read('/etc/default/kubelet')).not.toContain('node-ip');
  expect(read('/etc/nodefleet/kubeadm-join.yaml')).toBeUndefined();
});

it.each([
  ['v1.34.3', '1.34', 'kubelet=1.34.3-1.1 kubeadm=1.34.3-1.1'],
  ['v1.34.9', '1.34', 'kubelet=1.34.3-1.1 kubeadm=1.34.3-1.1'],
  ['v1.34.12', '1.34', 'kubelet=1.34.10-1.1 kubeadm=1.34.10-1.1'],
  ['v1.34.0', '1.34', 'kubelet=1.34.2-1.1 kubeadm=1.34.2-1.1'],
  ['v1.34.3', '1.33', 'kubelet=1.33.11-1.1 kubeadm=1.34.3-1.1'],
])('under a %s control plane gives a %s pool %s', (controlPlane, version, packages) => {
  const bootstrap = { kubeadm: { packageRepository: 'https://mirror.example.com/k8s/' } };
  const { log } = boot({ facts: { version: controlPlane }, version, bootstrap });
  expect(log).toContain(packages);
  for (const minor of [version, '1.34'])
    expect(log).toContain(`example.com/k8s/core:/stable:/v${minor}/deb/Release.key`);
});

it('runs preJoin first and in order, and stops at a failure', () => {
  const say = (text) => `echo ${text} >>"$HOME/log"`;
  expect(boot({ preJoin: [say(`'"one" $(id)'`), `${say('two')}\nexit 0`] }).log).toMatch(
    /^"one" \$\(id\)\ntwo\nmodprobe/,
  );
  expect(boot({ preJoin: [say('one'), `false | true\n${say('two')}`, say('three')] })).toMatchObject({
    status: 1,
    log: 'one\n',
  });
});

it("uses the cloud's private address and node name, and keeps what the image set up", () => {
  const guest = { ...GUEST, privateAddressCommand: 'address now', nodeNameCommand: 'echo ip-10-0-0-5' };
  const image = { '/etc/default/kubelet': 'KUBELET_EXTRA_ARGS="--v=2"\n', '/etc/containerd/config.toml': 'mine' };
  const programs = { address: `${failOnce('now')}; echo 10.0.0.5`, containerd: '' };
  const { log, read } = boot({ guest }, { image, programs });
  expect(read('/etc/default/kubelet')).toMatch(/\nKUBELET_EXTRA_ARGS=--node-ip=10.0.0.5 --v=2\n$/);
  expect(log).toContain('--node-name ip-10-0-0-5\n');
  expect(log).not.toMatch(/apt-get install.* containerd/);
  expect(read('/etc/containerd/config.toml')).toBe('mine');
});

it('does not join without the private address', () => {
  const { status, log } = boot({ guest: { ...GUEST, privateAddressCommand: 'true' } });
  expect(status).toBe(1);
  expect(log).not.toContain('kubeadm join');
});

it('tries packages and the join again', () => {
  const { status, log } = boot({}, { programs: { 'apt-get': failOnce('install'), kubeadm: failOnce('join') } });
  expect(status).toBe(0);
  expect(log).toMatch(/apt-get install.*apt-get install.*kubeadm join.*kubeadm reset.*kubeadm join/s);
});

it('never resets a kubelet that has its certificate', () => {
  const { log } = boot({}, { programs: { kubeadm: 'exit 1' }, image: { '/etc/kubernetes/kubelet.conf': '' } });
  expect(log.match(/^kubeadm \w+/gm)).toEqual(['kubeadm join']);
});

const K3S_INSTALLER = 'echo "install $INSTALL_K3S_VERSION$INSTALL_K3S_CHANNEL $*" >>"$HOME/log"';

it.each([
  ['1.34', 'v1.34.3+k3s2'],
  ['1.33', 'v1.33'],
])('gives a %s pool the k3s release %s, after preJoin', (version, release) => {
  const programs = { curl: `echo '${K3S_INSTALLER}' >"$5"` };
  const { status, log } = boot({ ...ON_K3S, version, preJoin: ['swapoff first'] }, { programs });
  expect(status).toBe(0);
  expect(log).toMatch(/^swapoff first\ncurl .* https:\/\/get.k3s.io\n/);
  expect(log).toContain(`\ninstall ${release} agent --node-name web-1\n`);
});

it("puts k3s on the private network, with the image's own installer", () => {
  const guest = { ...GUEST, privateAddressCommand: 'echo 10.0.0.5' };
  const programs = { ip: 'echo "3: enp7s0    inet 10.0.0.5/32 scope global"' };
  const { log } = boot({ ...ON_K3S, guest }, { programs, image: { '/etc/nodefleet/install-k3s.sh': K3S_INSTALLER } });
  expect(log).toContain('agent --node-name web-1 --node-ip 10.0.0.5 --flannel-iface enp7s0\n');
  expect(log).not.toContain('curl');
});
