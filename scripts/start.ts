// `npm start`: a sandbox with the Hetzner example in it.
import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { fleetNode } from '../src/crds/fleetnode.js';
import { API_VERSION } from '../src/crds/names.js';
import { Informer } from '../src/kube/informer.js';
import { runInForeground } from '../src/sandbox/foreground.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { createLogger } from '../src/telemetry/logger.js';

const EXAMPLE = 'examples/hetzner.yaml';

const NEXT_STEPS = `The cluster is real and the machines are simulated, so this costs nothing. In another terminal, try:

  . .sandbox/env                            # puts nodefleet, kubectl and helm on the path
  nodefleet status
  kubectl get nodefleet
  kubectl scale nfp/hetzner --replicas=5
  kubectl create deployment web --image=nginx --replicas=6 && kubectl get pods -o wide
  kubectl apply -f examples/autoscaling.yaml   # a pool that follows its pods, from zero
  kubectl scale deployment/autoscaling --replicas=40
  nodefleet sandbox cloud list
  nodefleet sandbox cloud stop ID           # behind the operator's back
  nodefleet sandbox cloud fault --help

Changes to nodes appear below. Ctrl-C stops everything.
`;

function printNodeChanges({ controlPlane }: Sandbox, signal: AbortSignal): void {
  const resource = { apiVersion: API_VERSION, kind: 'FleetNode', plural: 'fleetnodes', schema: fleetNode };
  const nodes = new Informer(controlPlane.client('admin'), resource, { logger: createLogger('silent') });
  nodes.onChange((current, previous) => {
    const node = current ?? previous;
    const phase = current ? current.status?.phase : 'removed';
    if (!node || !phase || phase === previous?.status?.phase) return;
    const { instanceType, region, hourlyPrice, currency } = node.spec;
    const price = hourlyPrice === undefined ? 'price unknown' : `${hourlyPrice} ${currency}/h`;
    console.log(`  ${node.metadata.name}  ${phase.padEnd(13)}  ${instanceType} in ${region}, ${price}`);
  });
  void nodes.run(signal);
}

async function showAround(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
  const run = async (program: string, ...args: string[]) =>
    (await promisify(execFile)(program, args, { env: sandbox.env, signal })).stdout;
  console.log(`sandbox ready\n\n$ kubectl apply -f ${EXAMPLE}`);
  console.log(await run('kubectl', 'apply', '-f', EXAMPLE));
  printNodeChanges(sandbox, signal);
  await run('kubectl', 'wait', '--for=condition=Ready', '--timeout=2m', '-f', EXAMPLE);
  console.log(`\n$ nodefleet status\n${await run('nodefleet', 'status')}\n${NEXT_STEPS}`);
}

try {
  console.log('starting a local Kubernetes control plane and a simulated Hetzner Cloud in .sandbox/');
  await runInForeground(
    {
      dir: '.sandbox',
      operator: true,
      bootDelayMs: 6000,
      nodefleet: [process.execPath, resolve('dist/cli/main.js')],
      env: process.env,
      progress: console.log,
    },
    showAround,
  );
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
