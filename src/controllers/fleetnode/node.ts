// Keeps a Node's labels, taints and cordon as its pool wants them.
import type { FleetNode } from '../../crds/fleetnode.js';
import { isStatus } from '../../kube/api-error.js';
import type { Instance } from '../../model/instance.js';
import type { Node } from '../../model/kubernetes.js';
import { markOf } from '../../model/marks.js';
import { isClosed, isUp, waitsForBatch } from '../../planning/autoscaling/batch.js';
import { identityLabels, mergeTaints, nodePatch } from '../../planning/node-shape.js';
import { isLeaving } from '../../state/cluster.js';
import type { Context } from '../../state/controller.js';
import { NODES } from '../../state/resources.js';
import type { Progress } from './progress.js';

/** Whether a new Node is to wait for the others that were bought with it. */
export function awaitsBatch({ cluster }: Context, fleetNode: FleetNode, node: Node, progress: Progress): boolean {
  const batch = markOf(fleetNode, 'batch');
  if (batch === undefined || !isClosed(node)) return false;
  const now = Date.now();
  if (isUp(node)) progress.upSince ??= now;
  const nodes = cluster.fleetNodes
    .byIndex('batch', batch)
    .filter((each) => !isLeaving(each) && !markOf(each, 'launchFailure'))
    .map(({ metadata: { name } }) => (name === fleetNode.metadata.name ? node : cluster.nodeOf(name)));
  return waitsForBatch(nodes, now - (progress.upSince ?? now));
}

export async function shapeNode(
  { client, cluster }: Context,
  fleetNode: FleetNode,
  node: Node,
  instance: Instance | undefined,
  held = false,
): Promise<Node> {
  const { metadata, spec } = fleetNode;
  const pool = cluster.pools.get(spec.pool);
  const fleet = cluster.fleets.get(spec.fleet);
  const staying = markOf(fleetNode, 'orphan') !== undefined;
  const patch = nodePatch(node, {
    fleetNode: metadata.name,
    // With either of them absent, as in the middle of a restore, what they had put on the Node stays.
    wanted: pool &&
      fleet && {
        labels: { ...pool.spec.template?.labels, ...identityLabels(spec) },
        taints: mergeTaints(fleet.spec.taints, pool.spec.template?.taints),
      },
    held,
    atLaunch: spec.launch?.template,
    // A managed cluster sets it by itself.
    providerID: instance?.group ? undefined : instance?.providerID,
    retiring: !staying && markOf(fleetNode, 'retiring') !== undefined,
    cordon: !staying && markOf(fleetNode, 'drainSince') !== undefined,
  });
  if (!patch) return node;
  try {
    const written = await client.patch(NODES, node.metadata, patch);
    cluster.nodes.observe(written);
    return written;
  } catch (error) {
    if (isStatus(error, 404)) return node;
    throw error;
  }
}
