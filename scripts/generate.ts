// Writes the files that derive from the zod schemas. With --check, fails if one is stale instead.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { stringify } from 'yaml';
import { customResourceDefinitions } from '../src/crds/definitions.js';

const HEADER = '# Generated from src/crds by `npm run generate`. Do not edit.\n';
const toYaml = (value: object) =>
  HEADER + stringify(value, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 });

const crds = customResourceDefinitions().map((crd) => ({ file: `${crd.spec.names.plural}.yaml`, text: toYaml(crd) }));
const kustomization = {
  apiVersion: 'kustomize.config.k8s.io/v1beta1',
  kind: 'Kustomization',
  resources: crds.map(({ file }) => file),
};

const files = new Map([
  ...crds.map(({ file, text }) => [`config/crd/${file}`, text] as const),
  ['config/crd/kustomization.yaml', toYaml(kustomization)],
]);

for (const [path, text] of files) {
  if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
  if (process.argv.includes('--check')) {
    console.error(`${path} is stale: run npm run generate`);
    process.exitCode = 1;
  } else {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}
