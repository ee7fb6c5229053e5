// Gives a FleetNode back to our own machines that have lost theirs, as after a restore.
import { LABELS, TAINTS } from '../../crds/names.js';
import type { NodePool } from '../../crds/nodepool.js';
import { timestamp } from '../../model/duration.js';
import { isReady } from '../../model/kubernetes.js';
import { markOf } from '../../model/marks.js';
import type { Offering } from '../../model/offering.js';
import { parseQuantity } from '../../model/quantity.js';
import { phaseOf } from '../../planning/conditions.js';
import { isTaggedAs, specForAdoption } from '../../planning/fleetnode-spec.js';
import { isLeaving } from '../../state/cluster.js';
import type { Context } from '../../state/controller.js';
import type { PoolView } from '../../state/pool-view.js';
import { NODE_POOLS } from '../../state/resources.js';
import type { Stray } from '../../state/strays.js';
import { allDone, createFleetNode } from './actions.js';

/**
 * A machine with a Node may run workloads, and so may a group's at any moment: they can only leave through a drain.
 * The rest are taken if there is room, which includes a rollout's surge.
 */
export function adoptable({ pool, strays, planning, fleet, fleetNodes }: PoolView): Stray[] {
  const isRead = ({ account }: Stray) =>
    !account.failure && fleet?.clouds.some((cloud) => cloud.account === account && cloud.catalog);
  // The plan must know of a loss before it sees the machine that the cloud brought for it, or that would be surplus.
  const isAheadOfLoss = ({ account, instance }: Stray) =>
    instance.group !== undefined &&
    fleetNodes.some(
      (each) =>
        !['MISSING', 'UNKNOWN', 'PROVISIONING'].includes(phaseOf(each)) &&
        !isLeaving(each) &&
        account.inventory.get(markOf(each, 'instanceId') ?? '') === 'gone',
    );
  const unclaimed = strays.filter((stray) => !stray.duplicate && isRead(stray) && !isAheadOfLoss(stray));
  const mustAdopt = ({ node, instance }: Stray) => node !== undefined || instance.group !== undefined;
  const joined = unclaimed.filter(mustAdopt);
  const takesAll = planning.deleting || pool.spec.replicas === undefined;
  const surge = Math.min(planning.policy.maxSurge, planning.nodes.filter(({ outdated }) => outdated).length);
  const room = takesAll ? Infinity : Math.max(0, planning.desired + surge - planning.nodes.length - joined.length);
  return [...joined, ...unclaimed.filter((stray) => !mustAdopt(stray)).slice(0, room)];
}

export function adopt(context: Context, pool: NodePool, strays: readonly Stray[]): Promise<undefined> {
  return allDone(
    strays.map(async (stray) => {
      const { name, instance, account, node } = stray;
      // A list can show a machine that was removed a moment ago.
      const fresh = isReady(node) ? instance : await account.read({ ...instance, name });
      if (fresh === 'gone' || fresh.state === 'deleting' || !isTaggedAs(fresh, name, context.installation)) return;

      const born = timestamp(fresh.createdAt);
      const joined = node !== undefined && !node.spec.taints.some(({ key }) => key === TAINTS.unregistered);
      await createFleetNode(
        context,
        name,
        specForAdoption(pool, stray.offering ?? retiredOffering(pool, stray), fresh),
        {
          instanceId: fresh.id,
          group: fresh.group,
          ranAt: node || fresh.state === 'running' ? born : undefined,
          joinedAt: joined ? born : undefined,
        },
      );
      context.events.record(NODE_POOLS, pool, {
        type: 'Normal',
        reason: 'Adopted',
        message: `Adopted ${name}, machine ${fresh.id}`,
      });
    }),
  );
}

/** The catalog no longer has the type. It met the template when it was bought, and its Node tells the rest. */
export function retiredOffering({ spec }: NodePool, { instance, node }: Stray): Offering {
  const { labels = {} } = node?.metadata ?? {};
  const { resources, disk } = spec.template ?? {};
  const size = (resource: 'cpu' | 'memory') =>
    Math.max(parseQuantity(node?.status.capacity[resource]), parseQuantity(resources?.[resource]));
  return {
    ...instance,
    family: labels[LABELS.family] ?? instance.instanceType,
    arch: labels[LABELS.arch] === 'arm64' ? 'arm64' : 'amd64',
    cpu: size('cpu'),
    memoryBytes: size('memory'),
    gpus: resources?.gpus ?? 0,
    diskBytes: parseQuantity(disk?.size),
    burstable: false,
  };
}
