// What needs helm or the build, and no cluster.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findPrograms } from '../../../src/sandbox/programs/find.js';
import { objectsIn, readText } from '../../support/files.js';
import { NODEFLEET, run, stdoutOf } from '../../support/run.js';
import { scratchFolder } from '../../support/scratch.js';

const { helm } = await findPrograms({ env: process.env, progress: console.error });

const template = (values: object) =>
  run([helm, 'template', 'ops', 'deploy/helm', '-n', 'platform', '-f', '-'], process.env, JSON.stringify(values));

async function render(values: object) {
  const all = objectsIn(stdoutOf(await template({ crds: { install: false }, ...values })));
  return { all, one: (kind: string) => all.find((object) => object.kind === kind) };
}

test('the chart passes helm lint, and has no hook, no webhook and no rule of its own', async () => {
  stdoutOf(await run([helm, 'lint', '--strict', 'deploy/helm']));
  const { all, one } = await render({});
  expect(JSON.stringify(all)).not.toMatch(/helm\.sh\/hook|Webhook|CustomResourceDefinition|monitoring\.coreos/);
  const [{ cluster, own, namespaces }] = objectsIn(readText('deploy/helm/files/rules.yaml'));
  const roles = all.filter(({ kind }) => kind === 'Role').map(({ metadata, rules }) => [metadata.namespace, rules]);
  expect(Object.fromEntries(roles)).toEqual({ ...namespaces, platform: own });
  expect(one('ClusterRole').rules).toEqual(cluster);

  const { replicas, template: pod } = one('Deployment').spec;
  expect(replicas).toBe(2);
  expect(pod.spec.containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
  expect(pod.metadata.labels).toMatchObject(one('PodDisruptionBudget').spec.selector.matchLabels);
  expect(pod.metadata.labels).toMatchObject(one('Service').spec.selector);
});

test('every value reaches its place', async () => {
  const [labels, digest] = [{ team: 'a: #b' }, `sha256:${'0'.repeat(64)}`];
  const pod = {
    imagePullSecrets: [{ name: 'registry' }],
    priorityClassName: 'high',
    nodeSelector: { tier: 'system' },
    tolerations: [{ operator: 'Exists', effect: 'NoExecute' }],
    affinity: { nodeAffinity: {} },
  };
  const resources = { limits: { memory: '1Gi' } };
  const [variable, volume, mount] = [{ name: 'TZ', value: 'UTC' }, { name: 'ca' }, { name: 'ca', mountPath: '/ca' }];
  const { one } = await render({
    ...pod,
    resources,
    image: { repository: 'registry.example.com/nodefleet', tag: 'unused', digest, pullPolicy: 'Always' },
    replicas: 3,
    port: 9090,
    settings: { sweepCap: 0, installationId: '007' },
    extraEnv: [variable],
    extraVolumes: [volume],
    extraVolumeMounts: [mount],
    serviceAccount: { name: 'buyer', annotations: labels },
    podLabels: { ...labels, 'app.kubernetes.io/name': 'other' },
    podAnnotations: labels,
    podDisruptionBudget: { enabled: false },
    serviceMonitor: { enabled: true, interval: '1m', labels },
    prometheusRule: { enabled: true, labels, runbookUrl: 'https://example.com/runbook' },
    dashboard: { enabled: true, labels },
  });

  const container = {
    image: `registry.example.com/nodefleet@${digest}`,
    imagePullPolicy: 'Always',
    ports: [{ name: 'http', containerPort: 9090 }],
    resources,
    volumeMounts: [mount],
    env: expect.arrayContaining([
      { name: 'NODEFLEET_LISTEN', value: ':9090' },
      { name: 'NODEFLEET_SWEEP_CAP', value: '0' },
      { name: 'NODEFLEET_INSTALLATION_ID', value: '007' },
      variable,
    ]),
  };
  expect(one('Deployment').spec).toMatchObject({
    replicas: 3,
    template: {
      metadata: { labels: { ...labels, 'app.kubernetes.io/name': 'nodefleet' }, annotations: labels },
      spec: { ...pod, serviceAccountName: 'buyer', volumes: [volume], containers: [container] },
    },
  });
  expect(one('ServiceAccount').metadata).toMatchObject({ name: 'buyer', annotations: labels });
  expect(one('ClusterRoleBinding').subjects).toMatchObject([{ name: 'buyer', namespace: 'platform' }]);
  expect(one('PodDisruptionBudget')).toBeUndefined();

  for (const kind of ['ServiceMonitor', 'PrometheusRule', 'ConfigMap'])
    expect(one(kind).metadata.labels).toMatchObject(labels);
  expect(one('Service').metadata.labels).toMatchObject(one('ServiceMonitor').spec.selector.matchLabels);
  expect(one('ServiceMonitor').spec.endpoints).toMatchObject([{ port: 'http', interval: '1m' }]);
  const alerts = readText('deploy/helm/files/alerts.yaml');
  expect([one('PrometheusRule').spec]).toEqual(
    objectsIn(alerts.replaceAll('docs/observability.md', 'https://example.com/runbook')),
  );
  expect(one('ConfigMap').data['nodefleet.json']).toBe(readText('deploy/helm/files/dashboard.json'));
});

test('the GitOps examples give values that the chart takes', async () => {
  const [application] = objectsIn(readText('deploy/gitops/argocd/applications.yaml'));
  const release = objectsIn(readText('deploy/gitops/flux/operator/release.yaml')).at(-1);
  for (const values of [application.spec.source.helm.valuesObject, release.spec.values]) {
    const [{ image }] = (await render(values)).one('Deployment').spec.template.spec.containers;
    expect(image).toBe(`${values.image.repository}:${JSON.parse(readText('package.json')).version}`);
  }
});

test.for([
  [{ replicaCount: 1 }, 'replicaCount'],
  [{ settings: { logLevel: 'loud' } }, 'logLevel'],
  [{ settings: { leaderElection: false } }, 'leaderElection'],
  [{ tolerations: [{ operator: 'Exists' }] }, 'the node that it drains'],
  [{ tolerations: [{ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }] }, 'the node that it drains'],
] as const)('%j is refused', async ([values, cause]) => {
  expect(await template(values)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});

test('--help starts without the Kubernetes client', async () => {
  const hooks = join(scratchFolder(), 'hooks.mjs');
  writeFileSync(
    hooks,
    `export function resolve(name, context, next) {
      if (name.startsWith('@kubernetes/')) throw new Error('loaded the client');
      return next(name, context);
    }`,
  );
  const [node, main] = NODEFLEET;
  const register = `data:text/javascript,import { register } from 'node:module'; register('file://${hooks}');`;
  expect(stdoutOf(await run([node, '--import', register, main, '--help']))).toContain('Usage: nodefleet');
  expect((await run([node, '--import', register, main, 'operator'])).stderr).toContain('loaded the client');
});
