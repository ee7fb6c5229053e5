// What the API server accepts and refuses, with no operator running.
import { expect, test } from 'vitest';
import { fleetOf, poolOf } from '../../support/manifests.js';
import { useSandbox } from '../../support/sandbox.js';

const sandbox = useSandbox({ operator: false });

const pool = (spec) => poolOf('bad', spec);
const template = (fields) => pool({ template: fields });
const fleet = (spec) => fleetOf('bad', spec);

test.each([
  [template({ version: 1.3 }), /spec.template.version.*string/],
  [template({ version: 'v1.34' }), /spec.template.version.*minor version in quotes/],
  [template({ resources: { memory: '16GB' } }), /spec.template.resources.memory.*not GB/],
  [template({ resources: { cpu: -1 } }), /spec.template.resources.cpu.*not negative/],
  [template({ disk: { size: '80' } }), /spec.template.disk.size.*Kubernetes unit/],
  [template({ labels: { 'nodefleet.dev/pool': 'other' } }), /spec.template.labels.*set by nodefleet/],
  [template({ labels: { 'a b': 'c' } }), /spec.template.labels.*label name/],
  [template({ taints: [{ key: 'a', effect: 'noschedule' }] }), /taints\[0\].effect.*NoSchedule/],
  [template({ cloudTags: { 'NodeFleet-pool': 'other' } }), /spec.template.cloudTags.*ownership/],
  [template({ constraints: { 'kubernetes.io/arch': ['x86_64'] } }), /kubernetes.io\/arch.*amd64/],
  [template({ constraints: { region: ['fsn1'] } }), /constraints.region.*not declared/],
  [template({ preJoin: Array.from({ length: 33 }, () => 'true') }), /spec.template.preJoin.*at most 32/],
  [pool({ replica: 3 }), /spec.replica.*not declared/],
  [pool({ replicas: -1 }), /spec.replicas.*greater than or equal to 0/],
  [pool({ replicas: 5001 }), /spec.replicas.*less than or equal to 5000/],
  [pool({ limits: { nodes: 1e16 } }), /spec.limits.nodes.*less than or equal/],
  [pool({ limits: { cpu: 1e16 } }), /spec.limits.cpu.*number of CPUs/],
  [pool({ fleet: undefined, replicas: 1 }), /spec.fleet.*Required/],
  [pool({ disruption: { maxSurge: 0 } }), /maxSurge and maxUnavailable cannot both be 0/],
  [pool({ disruption: { maxSurge: '150%' } }), /spec.disruption.maxSurge.*percentage/],
  [pool({ disruption: { drainTimeout: '1 hour' } }), /spec.disruption.drainTimeout.*duration/],
  [pool({ disruption: { windows: [{ start: '2am', duration: '1h' }] } }), /windows\[0\].start.*time of day/],
  [pool({ deletionPolicy: 'Retain' }), /spec.deletionPolicy.*Orphan/],
  [fleet({ hetzner: undefined, paused: false }), /a Fleet needs at least one cloud/],
  [fleet({ hetzner: {} }), /credentialsSecretRef is required/],
  [fleet({ hetzner: { apiKey: 'x', credentialsSecretRef: { name: 'a' } } }), /apiKey must not be written/],
  [fleet({ limits: { hourlyCost: '$12' } }), /spec.limits.hourlyCost.*no currency sign/],
  [fleet({ pricing: { currency: 'usd' } }), /spec.pricing.currency.*capitals/],
  [fleet({ bootstrap: { kubeadm: { joinEndpoint: 'https://api:6443' } } }), /joinEndpoint.*without a scheme/],
  [poolOf('a'.repeat(64), { fleet: 'a' }), /63/],
])('refuses bad manifest %#, and names the cause', async (manifest, message) => {
  await expect(sandbox.apply(manifest)).rejects.toThrow(message);
  expect(await sandbox.get(manifest.kind, manifest.metadata.name)).toBeUndefined();
});

test('a pool cannot move to another Fleet', async () => {
  await sandbox.apply(poolOf('web'));
  await expect(sandbox.apply(poolOf('web', { fleet: 'other' }))).rejects.toThrow('fleet cannot be changed');
});

test('nothing is defaulted into a spec, and a new object does not look reconciled', async () => {
  const [stored] = await sandbox.apply(poolOf('plain'));
  expect(stored.spec).toEqual({ fleet: 'plain' });
  expect((await sandbox.get('NodePool', 'plain')).status).toEqual({ observedGeneration: -1 });
});

test('every field has a description for kubectl explain', async () => {
  const undescribed = (schema, path) =>
    Object.entries(schema.properties ?? schema.items?.properties ?? {}).flatMap(([name, field]) => [
      ...(field.description ? [] : [`${path}.${name}`]),
      ...undescribed(field, `${path}.${name}`),
    ]);
  const definitions = await sandbox.list('CustomResourceDefinition');
  expect(definitions).toHaveLength(3);
  for (const { spec } of definitions) {
    const { spec: fields, status } = spec.versions[0].schema.openAPIV3Schema.properties;
    expect(undescribed({ properties: { spec: fields, status } }, spec.names.kind)).toEqual([]);
  }
});

test('the category and the short names find all three kinds', async () => {
  await sandbox.apply(fleetOf('listed'), poolOf('listed'));
  const names = await sandbox.kubectl('get', 'nodefleet', '-o', 'name');
  expect(names).toContain('fleet.nodefleet.dev/listed');
  expect(names).toContain('nodepool.nodefleet.dev/listed');
  expect(await sandbox.kubectl('get', 'nf,nfp,nfn', '-o', 'name')).toContain('nodepool.nodefleet.dev/listed');
});
