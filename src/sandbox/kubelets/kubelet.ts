import { z } from 'zod';
import { isStatus } from '../../kube/api-error.js';
import type { KubeClient } from '../../kube/client.js';
import type { ObjectCache } from '../../kube/informer.js';
import { SECOND } from '../../model/duration.js';
import type { KubeletState, Machine } from '../cloud/machine.js';
import { conditions, resource } from '../resources.js';
import type { KubeletConfig } from './kubelet-config.js';
import {
  cloudIdentity,
  k3sIdentity,
  nodeObject,
  READINESS,
  readyCondition,
  UNINITIALIZED_TAINT,
} from './node-object.js';

/** How long Kubernetes takes to notice a dead kubelet. In a real cluster that is about 50 seconds. */
const NOTICE_MS = 2 * SECOND;

export const nodes = resource('v1', 'Node', {
  spec: z.object({
    providerID: z.string().optional(),
    unschedulable: z.boolean().optional(),
    taints: z.array(z.looseObject({ key: z.string() })).default([]),
  }),
  status: z.object({ conditions }),
});
export type Node = z.infer<typeof nodes.schema>;

const leases = resource('coordination.k8s.io/v1', 'Lease', {});

export interface Cluster {
  client: KubeClient;
  nodes: ObjectCache<Node>;
  version: string;
  heartbeatMs: number;
}

/** Keeps one machine's Node and Lease as its kubelet, and a cloud controller manager, would. */
export class Kubelet {
  readonly machine: Machine;
  readonly #config: KubeletConfig;
  readonly #cluster: Cluster;
  #registered = false;
  #silentSince: number | undefined;
  #heartbeatDue: number;

  constructor(machine: Machine, config: KubeletConfig, cluster: Cluster) {
    this.machine = machine;
    this.#config = config;
    this.#cluster = cluster;
    // Spread out, so that machines that boot together do not beat together.
    this.#heartbeatDue = Date.now() + cluster.heartbeatMs * (0.5 + Math.random() / 2);
  }

  get nodeName(): string {
    return this.#config.nodeName;
  }

  /** Its state as the cluster knows it: undefined while its death has not been noticed. */
  get knownState(): KubeletState | undefined {
    const { kubelet } = this.machine;
    if (kubelet !== 'dead') return kubelet;
    return Date.now() >= (this.#silentSince ?? Infinity) + NOTICE_MS ? kubelet : undefined;
  }

  /** Does what is due, and returns the milliseconds until more is. */
  async sync(): Promise<number | undefined> {
    if (this.machine.kubelet === 'dead') return this.#beSilent();
    this.#silentSince = undefined;
    // Like a real kubelet, it registers when it starts, and not again when its Node is deleted.
    if (!this.#registered) await this.#register();
    await this.#reportReadiness(this.machine.kubelet);
    const node = this.#cluster.nodes.get(this.nodeName);
    if (!node) return undefined;
    if (this.#config.externalCloudProvider) await this.#initialize(node);
    if (Date.now() >= this.#heartbeatDue) await this.#renewLease(node);
    return this.#heartbeatDue - Date.now();
  }

  async #beSilent(): Promise<number | undefined> {
    this.#registered = false;
    this.#silentSince ??= Date.now();
    if (!this.knownState) return this.#silentSince + NOTICE_MS - Date.now();
    await this.#reportReadiness('dead');
    return undefined;
  }

  async #register(): Promise<void> {
    const { client, version } = this.#cluster;
    try {
      this.#cluster.nodes.observe(await client.create(nodes, nodeObject(this.machine, this.#config, version)));
    } catch (error) {
      if (!isStatus(error, 409)) throw error;
    }
    this.#registered = true;
  }

  async #reportReadiness(state: KubeletState): Promise<void> {
    const node = this.#cluster.nodes.get(this.nodeName);
    if (!node || node.status.conditions.Ready === READINESS[state].status) return;
    const patch = { status: { conditions: [readyCondition(state)] } };
    const how = { subresource: 'status', type: 'strategic' } as const;
    this.#cluster.nodes.observe(await this.#cluster.client.patch(nodes, node.metadata, patch, how));
  }

  async #initialize({ metadata, spec }: Node): Promise<void> {
    const taints = spec.taints.filter(({ key }) => key !== UNINITIALIZED_TAINT);
    if (taints.length === spec.taints.length) return;
    const { labels, providerID } = this.#config.k3sCloudController
      ? k3sIdentity(metadata.name)
      : cloudIdentity(this.machine);
    const patch = {
      metadata: { resourceVersion: metadata.resourceVersion, labels },
      spec: { taints, providerID: spec.providerID ?? providerID },
    };
    this.#cluster.nodes.observe(await this.#cluster.client.patch(nodes, metadata, patch));
  }

  async #renewLease({ metadata: { name, uid } }: Node): Promise<void> {
    const { client, heartbeatMs } = this.#cluster;
    const ref = { name, namespace: 'kube-node-lease' };
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    await client.patch(leases, ref, { spec: { renewTime } }).catch((error: unknown) => {
      if (!isStatus(error, 404)) throw error;
      return client.create(leases, {
        metadata: { ...ref, ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name, uid }] },
        spec: { holderIdentity: name, leaseDurationSeconds: Math.ceil((4 * heartbeatMs) / SECOND), renewTime },
      });
    });
    this.#heartbeatDue = Date.now() + heartbeatMs;
  }
}
