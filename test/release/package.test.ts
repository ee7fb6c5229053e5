import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../support/eventually.js';
import { needProgram } from '../support/programs.js';
import { ROOT, run, stdoutOf } from '../support/run.js';
import { scratchFolder } from '../support/scratch.js';

const AUTOMATION = `
import { API_VERSION, nodePoolSpec, type NodePoolManifest } from 'nodefleet';
const pool: NodePoolManifest = {
  apiVersion: API_VERSION,
  kind: 'NodePool',
  metadata: { name: 'from-code' },
  spec: nodePoolSpec.parse({ fleet: 'hetzner', replicas: 1 }),
};
// @ts-expect-error
const wrong: NodePoolManifest['spec'] = { fleet: 'hetzner', replicas: 'one' };
if (!nodePoolSpec.safeParse(wrong).success) console.log(JSON.stringify(pool));
`;

/** As a user's shell: without what npm sets for a script, the project's own programs included. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)),
  ),
  PATH: process.env.PATH?.split(':')
    .filter((folder) => !folder.startsWith(ROOT))
    .join(':'),
};

const shellIn = (folder: string) => async (script: string) =>
  stdoutOf(await run(['sh', '-ec', `cd "$0"; ${script}`, folder], env));

/** A repository of the files as they are now, committed or not, and of nothing that is built. */
async function snapshot(): Promise<string> {
  const folder = scratchFolder();
  await shellIn(ROOT)(`git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t '${folder}'`);
  await shellIn(folder)('git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm all');
  return folder;
}

const SOURCES = {
  'the tarball': async (clone: string) => {
    const packed = await shellIn(clone)(`ln -s '${ROOT}node_modules' node_modules; npm pack --silent`);
    return join(clone, packed.trim());
  },
  'a git URL': async (clone: string) => `git+file://${clone}`,
};

test.for(Object.entries(SOURCES))('installed from %s, it runs the example to Ready', async ([, sourceOf], context) => {
  needProgram(context, 'git');
  const folder = scratchFolder();
  const shell = shellIn(folder);
  writeFileSync(join(folder, 'package.json'), '{"type": "module"}');
  await shell(`npm install --no-audit --no-fund --prefer-offline '${await sourceOf(await snapshot())}'`);
  for (const unwanted of ['typescript', '@yandex-cloud'])
    expect(existsSync(join(folder, 'node_modules', unwanted))).toBe(false);
  expect(await shell('node_modules/.bin/kubectl-nodefleet --help')).toContain('operator');

  writeFileSync(join(folder, 'automation.ts'), AUTOMATION);
  await shell(
    `'${ROOT}node_modules/.bin/tsc' --strict --module nodenext automation.ts; node automation.js > pool.json`,
  );

  const up = spawn('node_modules/.bin/nodefleet', ['sandbox', 'up', '--dir', 'sandbox'], { cwd: folder, env });
  const exited = once(up, 'close');
  onTestFinished(async () => {
    up.kill();
    await exited;
  });
  let output = '';
  for (const stream of [up.stdout, up.stderr]) stream.on('data', (chunk) => (output += chunk));
  await eventually(() => expect(output).toContain('sandbox ready'), { timeoutMs: 180_000 });

  const machines = await shell(`. sandbox/env
    { helm install nodefleet node_modules/nodefleet/deploy/helm -n nodefleet --take-ownership --dry-run=server
      kubectl apply -f node_modules/nodefleet/examples/hetzner.yaml -f pool.json
      kubectl apply -f node_modules/nodefleet/examples/yandex.yaml
      kubectl wait --for=condition=Ready --timeout=2m nfp/hetzner nfp/from-code nfp/yandex; } >&2
    kubectl nodefleet sandbox cloud list -o json`);
  expect(JSON.parse(machines)).toHaveLength(7);
});
