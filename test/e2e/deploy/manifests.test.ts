import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesUnder, manifestsOfPage, objectsIn, readText } from '../../support/files.js';
import { poolOf } from '../../support/manifests.js';
import { ROOT } from '../../support/run.js';
import { useSandbox } from '../../support/sandbox.js';
import { scratchFolder } from '../../support/scratch.js';

// With no operator, whatever is refused here is refused by the API server alone.
const sandbox = useSandbox({ operator: false });

const dryRun = (path: string, input?: string) =>
  sandbox.run(['kubectl', 'apply', '--dry-run=server', '--validate=strict', '-o', 'name', '-f', path], input);

test('config/crd installs with kubectl apply -k, and applying it again changes nothing', async () => {
  const generations = async () =>
    (await sandbox.list('CustomResourceDefinition')).map(({ metadata }) => metadata.generation);
  await sandbox.kubectl('delete', '-k', 'config/crd');
  await sandbox.kubectl('apply', '-k', 'config/crd');
  await sandbox.kubectl('apply', '--server-side', '-k', 'config/crd');
  await sandbox.kubectl('wait', '--for=condition=Established', 'crd', '--all');
  expect(await generations()).toEqual([1, 1, 1]);
});

test('every example and every manifest in the docs passes strict validation', async () => {
  const pages = ['README.md', ...filesUnder('docs', /\.md$/)].filter((path) => existsSync(ROOT + path));
  const examples = filesUnder('examples', /\.ya?ml$/).map((path) => [path, readText(path)]);
  const quoted = pages.flatMap((path) => manifestsOfPage(path).map((block, index) => [`${path}-${index + 1}`, block]));
  expect(Math.min(examples.length, quoted.length)).toBeGreaterThan(0);

  // kubectl names the file in its messages.
  const folder = scratchFolder();
  const all = [...examples, ...quoted];
  for (const [source, text] of all) writeFileSync(join(folder, `${source.replaceAll('/', '-')}.yaml`), text);
  const { code, stdout, stderr } = await dryRun(folder);
  expect(code, stderr).toBe(0);
  expect(stdout.trim().split('\n')).toHaveLength(all.flatMap(([, text]) => objectsIn(text)).length);
});

test.for([
  [{ replica: 3 }, 'unknown field "spec.replica"'],
  [{ template: { resources: { memory: '16GB' } } }, 'Kubernetes unit'],
] as const)('a pool with %j is refused without a webhook', async ([spec, cause]) => {
  expect((await dryRun('-', JSON.stringify(poolOf('web', spec)))).stderr).toContain(cause);
});
