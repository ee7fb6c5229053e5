import { LABELS } from '../../crds/names.js';
import { deleteObject } from '../../kube/metadata.js';
import type { InstanceRef } from '../../model/instance.js';
import { isReady, type Node } from '../../model/kubernetes.js';
import { ProviderError } from '../../model/provider-error.js';
import { planSweep } from '../../planning/sweep.js';
import type { Account } from '../../state/account.js';
import { type Cluster, ownerOf } from '../../state/cluster.js';
import type { Context, RecheckAt } from '../../state/controller.js';
import type { FleetView } from '../../state/fleet-view.js';
import { FLEETS, NODES } from '../../state/resources.js';

interface DeadNode {
  node: Node;
  ref: InstanceRef;
  account: Account;
}

export const isDownAndUnclaimed = (cluster: Cluster, node: Node) => !isReady(node) && cluster.isUnclaimed(node);

/**
 * Deletes the Nodes of VMs that went while they had no FleetNode, as in a restore. Without a cloud controller manager
 * nothing else would, and their pods would stay Terminating for good. A managed cluster deletes its own.
 */
export class DeadNodeSweeper {
  readonly #context: Context;
  readonly #cap: number;
  readonly #deadSince = new Map<string, Map<string, number>>();

  constructor(context: Context, cap: number) {
    this.#context = context;
    this.#cap = cap;
  }

  async sweep(view: FleetView, now: number): Promise<RecheckAt> {
    const { name } = view.fleet.metadata;
    const known = this.#deadSince.get(name);
    const suspects = this.#find(view).map((dead) => ({
      ...dead,
      name: dead.ref.name,
      strayedAt: known?.get(dead.ref.name) ?? now,
      createdAt: 0,
      hasNode: false,
      pool: { joinTimeoutMs: 0, mayCollect: !dead.account.failure && !this.#context.cluster.stale },
    }));
    this.#deadSince.set(name, new Map(suspects.map((suspect) => [suspect.name, suspect.strayedAt])));

    const plan = planSweep(suspects, { now, graceMs: this.#context.settings.launchGrace, cap: this.#cap });
    for (const dead of plan.collect) await this.#collect(view, dead);
    return plan.recheckAt;
  }

  forget(fleet: string): undefined {
    this.#deadSince.delete(fleet);
  }

  #find({ fleet, clouds }: FleetView): DeadNode[] {
    const { cluster } = this.#context;
    const pools = cluster.pools
      .byIndex('fleet', fleet.metadata.name)
      .filter(({ spec }) => !spec.paused && !fleet.spec.paused);
    const nodes = pools.flatMap(({ metadata }) => cluster.nodes.byIndex('pool', metadata.name));
    return nodes.flatMap((node) => {
      if (!isDownAndUnclaimed(cluster, node)) return [];
      const labels = node.metadata.labels ?? {};
      const { provider, account } = clouds.find((cloud) => cloud.provider === labels[LABELS.provider]) ?? {};
      const { [LABELS.instanceType]: instanceType, [LABELS.region]: region, [LABELS.zone]: zone } = labels;
      if (!provider || !account?.listed || account.groups || !instanceType || !region || !zone) return [];
      const capacityType = labels[LABELS.capacityType] === 'spot' ? 'spot' : 'on-demand';
      const ref = { provider, instanceType, region, zone, capacityType, name: ownerOf(node) } as const;
      return account.inventory.named(ref.name).length > 0 ? [] : [{ node, ref, account }];
    });
  }

  /** Absence from a list proves nothing, and a machine of that name keeps its Node whoever owns it. */
  async #collect({ fleet }: FleetView, { node, ref, account }: DeadNode): Promise<void> {
    const { client, cluster, events } = this.#context;
    const machine = await account.read(ref).catch((error: unknown) => {
      if (!(error instanceof ProviderError)) throw error;
    });
    if (machine !== 'gone') return;
    await deleteObject(client, NODES, cluster.nodes, node);
    const message = `Deleted the Node ${node.metadata.name}, which has neither a machine nor a FleetNode`;
    events.record(FLEETS, fleet, { type: 'Warning', reason: 'Swept', message });
  }
}
