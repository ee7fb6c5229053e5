// Keeps a Node's labels, taints and cordon as its pool wants them.
import type { FleetNode } from '../../crds/fleetnode.js';
import { isStatus } from '../../kube/api-error.js';
import type { Instance } from '../../model/instance.js';
import type { Node } from '../../model/kubernetes.js';
import { markOf } from '../../model/marks.js';
import { identityLabels, mergeTaints, nodePatch } from '../../planning/node-shape.js';
import type { Context } from '../../state/controller.js';
import { NODES } from '../../state/resources.js';

export async function shapeNode(
  { client, cluster }: Context,
  fleetNode: FleetNode,
  node: Node,
  instance: Instance | undefined,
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
