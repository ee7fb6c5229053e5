import { join } from 'node:path';
import { expect } from 'vitest';
import type { Json } from '../../support/raw-api.js';
import { eventually, type Harness } from '../../support/sandbox.js';

export const RELEASE = 'ops';
export const NAMESPACE = 'platform';
export const ACCOUNT = `system:serviceaccount:${NAMESPACE}:ops-nodefleet`;

const WATCH_MS = 30 * 60_000;

export const operatorPods = (sandbox: Harness) =>
  eventually(async () => {
    const pods = await sandbox.list('Pod', { namespace: NAMESPACE });
    expect(pods).toHaveLength(2);
    return pods;
  });

/** The sandbox runs no containers, so this starts the pod's one as a kubelet would, but on a free loopback port. */
export async function runPod(sandbox: Harness, { metadata, spec }: Json) {
  const [{ args, env }] = spec.containers;
  const token = (await sandbox.kubectl('create', 'token', spec.serviceAccountName, '-n', metadata.namespace)).trim();
  const kubeconfig = join(sandbox.paths.dir, `${metadata.name}.kubeconfig`);
  sandbox.controlPlane.writeKubeconfig(kubeconfig, token, metadata.namespace);
  const variables = env.map(({ name, value, valueFrom }) => [
    name,
    value ?? metadata[valueFrom.fieldRef.fieldPath.replace('metadata.', '')],
  ]);
  expect(args[0]).toBe('operator');
  const operator = await sandbox.startOperator({
    args: [...args.slice(1), '--listen', '127.0.0.1:0'],
    env: { ...Object.fromEntries(variables), NODEFLEET_KUBECONFIG: kubeconfig },
  });
  return Object.assign(operator, { token, get: (path: string) => fetch(`http://127.0.0.1:${operator.port}${path}`) });
}

/** A list that grows by every change to a collection, until the signal aborts. */
export function watch(sandbox: Harness, path: string, signal: AbortSignal): Promise<Json[]> {
  const changes: Json[] = [];
  const { transport } = sandbox.controlPlane.client('admin');
  return new Promise((resolve, reject) => {
    const listener = { onOpen: () => resolve(changes), onValue: (change) => changes.push(change) };
    // Without a version the API server waits for its cache to catch up with etcd, and gives up after three seconds.
    const query = { watch: 'true', resourceVersion: '0' };
    transport.stream({ method: 'GET', path, query, signal, timeoutMs: WATCH_MS }, listener).catch(reject);
  });
}

/** The Nodes of a pool that were cordoned, and the most that were so at once. */
export function cordons(nodeChanges: Json[], pool: string) {
  const [ever, now] = [new Set(), new Set()];
  let peak = 0;
  for (const { type, object } of nodeChanges) {
    const { name, labels } = object.metadata;
    if (labels['nodefleet.dev/pool'] !== pool) continue;
    if (type !== 'DELETED' && object.spec.unschedulable) for (const set of [ever, now]) set.add(name);
    else now.delete(name);
    peak = Math.max(peak, now.size);
  }
  return { nodes: ever.size, peak };
}
