import type { FleetNode } from '../crds/fleetnode.js';
import { LABELS } from '../crds/names.js';
import type { KubeClient } from '../kube/client.js';
import { Informer } from '../kube/informer.js';
import type { Instance } from '../model/instance.js';
import type { Node, PersistentVolume } from '../model/kubernetes.js';
import { markOf } from '../model/marks.js';
import { firstFew } from '../model/problem.js';
import { managedOn } from '../planning/node-shape.js';
import { hostOfLocalVolume } from '../planning/workloads.js';
import type { Logger } from '../telemetry/logger.js';
import {
  ATTACHMENTS,
  BUDGETS,
  CLAIMS,
  CSI_NODES,
  DAEMON_SETS,
  FLEET_NODES,
  FLEETS,
  NAMESPACES,
  NODE_POOLS,
  NODES,
  PODS,
  SECRETS,
  STORAGE_CLASSES,
  VOLUMES,
} from './resources.js';

export const claimOf = ({ spec: { claimRef } }: PersistentVolume) =>
  claimRef && `${claimRef.namespace}/${claimRef.name}`;

/** The FleetNode that a Node would belong to. */
export const ownerOf = (node: Node) => managedOn(node)?.fleetNode ?? node.metadata.name;

export const isLeaving = (fleetNode: FleetNode) =>
  (fleetNode.metadata.deletionTimestamp ?? markOf(fleetNode, 'drainSince')) !== undefined;

/** The caches of all that the operator reads from Kubernetes. */
export class Cluster {
  readonly fleets;
  readonly pools;
  readonly fleetNodes;
  readonly nodes;
  readonly pods;
  readonly budgets;
  readonly volumes;
  readonly attachments;
  readonly secrets;
  readonly claims;
  readonly storageClasses;
  readonly csiNodes;
  readonly daemonSets;
  readonly namespaces;

  constructor(client: KubeClient, namespace: string, logger: Logger) {
    this.fleets = new Informer(client, FLEETS, { logger });
    this.pools = new Informer(client, NODE_POOLS, { logger, indexes: { fleet: ({ spec }) => spec.fleet } });
    this.fleetNodes = new Informer(client, FLEET_NODES, {
      logger,
      indexes: {
        fleet: ({ spec }) => spec.fleet,
        pool: ({ spec }) => spec.pool,
        group: (fleetNode) => markOf(fleetNode, 'group'),
        member: (fleetNode) => markOf(fleetNode, 'group') && markOf(fleetNode, 'instanceId'),
        batch: (fleetNode) => markOf(fleetNode, 'batch'),
        leaving: (fleetNode) => String(isLeaving(fleetNode)),
      },
    });
    this.nodes = new Informer(client, NODES, {
      logger,
      indexes: {
        providerID: ({ spec }) => spec.providerID,
        owner: ownerOf,
        pool: ({ metadata }) => metadata.labels?.[LABELS.pool],
      },
    });
    this.pods = new Informer(client, PODS, { logger, indexes: { node: ({ spec }) => spec.nodeName } });
    this.budgets = new Informer(client, BUDGETS, {
      logger,
      indexes: { namespace: ({ metadata }) => metadata.namespace },
    });
    this.volumes = new Informer(client, VOLUMES, { logger, indexes: { claim: claimOf, host: hostOfLocalVolume } });
    this.attachments = new Informer(client, ATTACHMENTS, { logger, indexes: { node: ({ spec }) => spec.nodeName } });
    this.secrets = new Informer(client, SECRETS, { logger, namespace, fieldSelector: 'type!=helm.sh/release.v1' });
    this.claims = new Informer(client, CLAIMS, { logger });
    this.storageClasses = new Informer(client, STORAGE_CLASSES, { logger });
    this.csiNodes = new Informer(client, CSI_NODES, { logger });
    this.daemonSets = new Informer(client, DAEMON_SETS, { logger });
    this.namespaces = new Informer(client, NAMESPACES, { logger });
  }

  /** Only the autoscaler reads these. */
  get #forScheduling() {
    return [this.claims, this.storageClasses, this.csiNodes, this.daemonSets, this.namespaces];
  }

  get #informers() {
    return [
      this.fleets,
      this.pools,
      this.fleetNodes,
      this.nodes,
      this.pods,
      this.budgets,
      this.volumes,
      this.attachments,
      this.secrets,
      ...this.#forScheduling,
    ];
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#informers.map((informer) => informer.run(signal)));
  }

  /** In place of `run`, for a command. Secrets are left out: few callers may list them. */
  async listOnce(signal: AbortSignal): Promise<void> {
    const unread = new Set<unknown>([this.secrets, ...this.#forScheduling]);
    const informers = this.#informers.filter((informer) => !unread.has(informer));
    await Promise.all(informers.map((informer) => informer.listOnce(signal)));
  }

  async whenSynced(): Promise<void> {
    await Promise.all(this.#informers.map((informer) => informer.whenSynced()));
  }

  /** Brings the FleetNodes and pools up to this moment, since limits and budgets are counted from them. */
  async catchUp(client: KubeClient): Promise<void> {
    for (const fleetNode of await client.list(FLEET_NODES)) this.fleetNodes.observe(fleetNode);
    for (const pool of await client.list(NODE_POOLS)) this.pools.observe(pool);
  }

  /** Some cache may be missing changes, so nothing may be bought or removed on its word. */
  get stale(): boolean {
    return (
      this.#informers.some(({ failingSince }) => failingSince !== undefined) || this.fleetNodes.unreadable.size > 0
    );
  }

  /** Names what has made the caches stale, leaving out watches that began to fail after `since`. */
  whyStale(since: number): string | undefined {
    const failing = this.#informers.find(({ failingSince = Infinity }) => failingSince <= since);
    if (failing) return `the operator's watch of ${failing.kind} fails`;
    const unreadable = [...this.fleetNodes.unreadable];
    return unreadable.length > 0 ? `the operator cannot read FleetNode ${firstFew(unreadable)}` : undefined;
  }

  readonly budgetsIn = (namespace: string) => this.budgets.byIndex('namespace', namespace);

  /** A Node has its FleetNode's name, unless the cloud names it; then only the provider id is proof. */
  nodeOf(fleetNodeName: string, instance?: Instance): Node | undefined {
    return (
      this.nodes.byIndex('owner', fleetNodeName)[0] ??
      (instance?.group
        ? this.nodeOfMember(instance)
        : instance && this.nodes.byIndex('providerID', instance.providerID)[0])
    );
  }

  /** A managed cluster knows the names of its own Nodes. */
  nodeOfMember({ nodeName = '', providerID }: Instance): Node | undefined {
    return (providerID ? this.nodes.byIndex('providerID', providerID)[0] : undefined) ?? this.nodes.get(nodeName);
  }

  /** Takes a machine's launch name, which for a group's member is its id. */
  fleetNodeOf(machine: string): FleetNode | undefined {
    return this.fleetNodes.get(machine) ?? this.fleetNodes.byIndex('member', machine)[0];
  }

  /** One that is being deleted does not count: a finalizer can keep it, even Ready, after its FleetNode has gone. */
  isUnclaimed(node: Node): boolean {
    return !node.metadata.deletionTimestamp && !this.fleetNodes.get(ownerOf(node));
  }

  fleetNodeOn(nodeName: string | undefined): FleetNode | undefined {
    const node = nodeName === undefined ? undefined : this.nodes.get(nodeName);
    return node && this.fleetNodes.get(ownerOf(node));
  }
}
