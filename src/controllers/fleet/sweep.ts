import { markOf } from '../../model/marks.js';
import { isTaggedAs } from '../../planning/fleetnode-spec.js';
import { policyOf } from '../../planning/pool/policy.js';
import { planSweep, type SweepPlan } from '../../planning/sweep.js';
import type { Context } from '../../state/controller.js';
import type { FleetView } from '../../state/fleet-view.js';
import { FLEET_NODES, FLEETS, NODES } from '../../state/resources.js';
import type { Stray } from '../../state/strays.js';

/** Removes machines of ours that nothing accounts for. */
export class Sweeper {
  readonly #context: Context;
  readonly #cap: number;
  /** For each Fleet, since when each of its stray machines has been one. */
  readonly #strayedAt = new Map<string, Map<string, number>>();

  constructor(context: Context, cap: number) {
    this.#context = context;
    this.#cap = cap;
  }

  async sweep(view: FleetView, strays: readonly Stray[], now: number): Promise<SweepPlan<unknown>> {
    const { metadata, spec } = view.fleet;
    const known = this.#strayedAt.get(metadata.name);
    const suspects = strays.map((stray) => {
      const pool = stray.pool === undefined ? undefined : this.#context.cluster.pools.get(stray.pool);
      // A group's member is adopted, and leaves through its FleetNode.
      const mayCollect =
        !stray.instance.group &&
        !spec.paused &&
        !pool?.spec.paused &&
        !pool?.metadata.deletionTimestamp &&
        !stray.account.failure;
      return {
        stray,
        name: stray.name,
        strayedAt: known?.get(stray.instance.id) ?? now,
        createdAt: stray.instance.createdAt,
        hasNode: stray.node !== undefined,
        pool: pool && { joinTimeoutMs: policyOf(pool.spec, 0).joinTimeoutMs, mayCollect },
      };
    });
    this.#strayedAt.set(metadata.name, new Map(suspects.map(({ stray, strayedAt }) => [stray.instance.id, strayedAt])));

    const plan = planSweep(suspects, { now, graceMs: this.#context.settings.launchGrace, cap: this.#cap });
    for (const { stray } of plan.collect) await this.#collect(view, stray);
    return plan;
  }

  forget(fleet: string): undefined {
    this.#strayedAt.delete(fleet);
  }

  /** Everything that made it a leak is read again, past every cache. */
  async #collect({ fleet }: FleetView, { name, instance, account }: Stray): Promise<void> {
    const { client, events, installation } = this.#context;
    const fleetNode = await client.get(FLEET_NODES, { name });
    if (fleetNode && (markOf(fleetNode, 'instanceId') ?? instance.id) === instance.id) return;
    const node = await client.get(NODES, { name: instance.nodeName ?? name });
    if (node && (!fleetNode || node.spec.providerID === instance.providerID)) return;
    const ref = { ...instance, name };
    const fresh = await account.read(ref);
    if (fresh === 'gone' || !isTaggedAs(fresh, name, installation)) return;

    await account.provider.terminate(fresh);
    events.record(FLEETS, fleet, {
      type: 'Warning',
      reason: 'Swept',
      message: `Removed the leaked machine ${name} (${instance.id})`,
    });
    await account.read(ref);
  }
}
