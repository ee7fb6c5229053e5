// No registry is needed: the base is a stand-in, made of this machine's Node.js and a few of its programs.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, type TestContext } from 'vitest';
import { needProgram } from '../support/programs.js';
import { run, stdoutOf } from '../support/run.js';
import { eventually, useSandbox } from '../support/sandbox.js';
import { scenario } from '../support/scenario.js';
import { scratchFolder } from '../support/scratch.js';

const sandbox = useSandbox({ operator: false });
const outputOf = (program: string, ...args: string[]) => execFileSync(program, args).toString().trim();

function standInFiles(context: TestContext): string {
  const root = scratchFolder();
  const copy = (from: string, to = from) => cpSync(realpathSync(from), join(root, to), { recursive: true });
  for (const name of ['node', 'sh', 'env', 'chmod', 'ln']) {
    const program = needProgram(context, name);
    copy(program, `usr/bin/${name}`);
    for (const library of outputOf('ldd', program).match(/\/\S+/g) ?? []) {
      copy(library, library.includes('/ld-') ? library : `usr/lib/${library.split('/').at(-1)}`);
    }
  }
  copy(dirname(dirname(realpathSync(needProgram(context, 'npm')))), 'usr/lib/npm');
  for (const folder of ['usr/local/bin', 'tmp', 'root']) mkdirSync(join(root, folder), { recursive: true });
  symlinkSync('../lib/npm/bin/npm-cli.js', join(root, 'usr/bin/npm'));
  symlinkSync('usr/bin', join(root, 'bin'));
  return root;
}

/** What a kubelet mounts in a pod. */
async function serviceAccountFiles(): Promise<string> {
  const folder = scratchFolder();
  const token = (await sandbox.kubectl('create', 'token', 'nodefleet', '-n', 'nodefleet')).trim();
  for (const [name, text] of Object.entries({ token, 'ca.crt': sandbox.controlPlane.ca, namespace: 'nodefleet' }))
    writeFileSync(join(folder, name), text);
  chmodSync(folder, 0o755);
  return folder;
}

function descendantsOf(parent: number): { pid: number; uid: number; command: string }[] {
  const rows = outputOf('ps', '-A', '-ww', '-o', 'pid=,ppid=,uid=,args=').split('\n');
  const all = rows.map((row) => row.trim().split(/\s+/));
  const under = (id: string) =>
    all
      .filter(([, ppid]) => ppid === id)
      .flatMap(([pid, , uid, ...args]) => [
        { pid: Number(pid), uid: Number(uid), command: args.join(' ') },
        ...under(pid),
      ]);
  return under(String(parent));
}

test('the image builds, runs a pool as a pod would, and stops on SIGTERM', async (context) => {
  context.skip(process.getuid?.() !== 0, 'skipped: buildah needs root here');
  const storage = scratchFolder();
  const program = needProgram(context, 'buildah');
  const store = ['--root', join(storage, 'root'), '--runroot', join(storage, 'run'), '--storage-driver', 'vfs'];
  const buildah = async (...args: string[]) => stdoutOf(await run([program, ...store, ...args])).trim();
  const isolation = ['--isolation', 'chroot'];
  const variables = (env: object) => Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`]);

  const base = await buildah('from', 'scratch');
  await buildah('copy', base, standInFiles(context), '/');
  // The build installs from this machine's npm cache, which `npm ci` has filled.
  const npm = {
    npm_config_offline: true,
    npm_config_cache: '/root/.npm',
    npm_config_registry: outputOf('npm', 'config', 'get', 'registry'),
  };
  await buildah('config', ...variables({ PATH: '/usr/local/bin:/usr/bin', LD_LIBRARY_PATH: '/usr/lib', ...npm }), base);
  await buildah('commit', '--rm', base, 'base');
  const cache = `${outputOf('npm', 'config', 'get', 'cache')}:/root/.npm`;
  const build = ['--pull-never', '--volume', cache, '--build-arg', 'BASE=localhost/base', '--tag', 'nodefleet'];
  await buildah('bud', ...isolation, ...build, '.');

  const { config } = JSON.parse(await buildah('inspect', '--type', 'image', 'nodefleet')).OCIv1;
  const container = await buildah('from', '--pull-never', 'localhost/nodefleet');
  const app = join(await buildah('mount', container), 'app');
  const holds = (path: string) => existsSync(join(app, path));
  expect(['node_modules/zod', 'node_modules/typescript', 'src'].filter(holds)).toEqual(['node_modules/zod']);

  const { hostname, port } = new URL(sandbox.controlPlane.server);
  const settings = Object.entries(sandbox.env).filter(([name]) => /^NODEFLEET_(CLOUD_END|LISTEN|LOOPBACK)/.test(name));
  const env = { ...Object.fromEntries(settings), KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const account = `${await serviceAccountFiles()}:/var/run/secrets/kubernetes.io/serviceaccount:ro`;
  const command = [container, '--', ...config.Entrypoint, ...config.Cmd];
  const pod = spawn(program, [...store, 'run', ...isolation, ...variables(env), '--volume', account, ...command]);
  const exited = once(pod, 'close');
  const inPod = () => descendantsOf(pod.pid ?? NaN).filter(({ uid }) => uid !== 0);
  onTestFinished(async () => {
    for (const { pid } of inPod()) process.kill(pid, 'SIGKILL');
    await exited;
  });
  let log = '';
  for (const stream of [pod.stdout, pod.stderr]) stream.on('data', (chunk) => (log += chunk));
  await eventually(() => expect(log).toContain('operator started'));
  await scenario(sandbox, 'web').start({ replicas: 1 });

  const processes = inPod().filter(({ command }) => !command.startsWith('buildah-'));
  expect(processes).toMatchObject([{ uid: 65532, command: 'node /usr/local/bin/nodefleet operator' }]);
  process.kill(processes[0].pid, 'SIGTERM');
  expect(await exited).toEqual([0, null]);
  expect((await sandbox.get('Lease', 'nodefleet/nodefleet')).spec.holderIdentity).toBeFalsy();
});
