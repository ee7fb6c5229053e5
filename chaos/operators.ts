// Two replicas of the operator, each started again whenever it ends, as a Deployment would have it.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { OperatorProcess } from '../src/sandbox/operator-process.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { eventually } from '../test/support/eventually.js';
import type { Json } from '../test/support/raw-api.js';

/** For whatever needs a process to start, on a computer that may be busy. */
export const PATIENCE = { timeoutMs: 240_000 };
const REPLICAS = 2;
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/nodefleet/leases/nodefleet';
const ACCOUNT = '/api/v1/namespaces/nodefleet/serviceaccounts/nodefleet';

export class Operators {
  readonly all: OperatorProcess[] = [];
  readonly #sandbox: Sandbox;
  readonly #leaseSeconds: number;
  readonly #running = new Set<OperatorProcess>();
  #down = false;

  constructor(sandbox: Sandbox, leaseSeconds: number) {
    this.#leaseSeconds = leaseSeconds;
    this.#sandbox = sandbox;
  }

  /** By its own word. One that is frozen may be wrong. */
  get leaders(): OperatorProcess[] {
    return [...this.#running].filter((each) => each.log().includes('Became the leader'));
  }

  /** Resolves with the leader, once there is one other than `former`. */
  leader(former?: OperatorProcess): Promise<OperatorProcess> {
    return eventually(
      () => this.leaders.findLast((each) => each !== former) ?? Promise.reject(new Error('no operator leads')),
      PATIENCE,
    );
  }

  /** None is started again until `resume`. */
  async killAll(): Promise<void> {
    this.#down = true;
    await Promise.all([...this.#running].map((each) => each.kill()));
  }

  /** Spares the wait for the Lease of a process that has ended. Only one that is frozen could still act. */
  async freeLease(): Promise<void> {
    const { transport } = this.#sandbox.controlPlane.client('admin');
    const { metadata }: Json = await transport.request({ method: 'GET', path: LEASE });
    if (this.leaders.length > 0) return;
    const body = { metadata: { resourceVersion: metadata.resourceVersion }, spec: { holderIdentity: null } };
    // If that is refused, a standby has taken it.
    await transport
      .request({ method: 'PATCH', path: LEASE, contentType: 'application/merge-patch+json', body })
      .catch(() => undefined);
  }

  resume(): void {
    this.#down = false;
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      // No token can be had while the API server is down.
      const token = this.#running.size < REPLICAS && !this.#down && (await this.#newToken().catch(() => undefined));
      if (token && !this.#down && !signal.aborted) this.#spawn(token);
      else await sleep(200);
    }
  }

  /** A token for each process lets the audit log tell them apart. */
  async #newToken(): Promise<string> {
    const { transport } = this.#sandbox.controlPlane.client('admin');
    const answer: Json = await transport.request({ method: 'POST', path: `${ACCOUNT}/token`, body: { spec: {} } });
    return answer.status.token;
  }

  #spawn(token: string): void {
    const name = `operator-${this.all.length + 1}`;
    const kubeconfig = join(this.#sandbox.paths.controlPlane, `${name}.kubeconfig`);
    this.#sandbox.controlPlane.writeKubeconfig(kubeconfig, token, 'nodefleet');
    const args = [
      '--kubeconfig',
      kubeconfig,
      '--lease-duration',
      `${this.#leaseSeconds}s`,
      '--inventory-interval',
      '2s',
    ];
    const operator = this.#sandbox.spawnOperator({ name, args: [...args, '--unknown-grace', '2s'] });
    this.all.push(operator);
    this.#running.add(operator);
    void operator.exited.then(() => this.#running.delete(operator));
  }
}
