import type { FleetNode } from '../crds/fleetnode.js';
import { isReady, type Node, type Pod } from '../model/kubernetes.js';
import type { Problem } from '../model/problem.js';
import { NO_LOAD, type NodeLoad } from '../planning/pool/types.js';
import { admits } from '../planning/selectors.js';
import {
  budgetObstacle,
  claimsOf,
  doNotDisrupt,
  isBoundToZone,
  needsEviction,
  podName,
} from '../planning/workloads.js';
import { claimOf } from './cluster.js';
import { accessFor } from './fleet-view.js';
import { groupBarrier } from './groups/membership.js';
import { READING_CLOUD } from './market.js';
import { ownPodKey, type State } from './state.js';

/** What runs on a node, and what stands in the way of draining it. */
export function inspectNode(state: State, fleetNode: FleetNode | undefined): NodeLoad {
  if (!fleetNode) return NO_LOAD;
  const { cluster } = state;
  const node = cluster.nodeOf(fleetNode.metadata.name);
  const cloudBarrier = unusableCloud(state, fleetNode);
  if (!node) return { ...NO_LOAD, barrier: cloudBarrier };

  const { name } = node.metadata;
  const pods = cluster.pods.byIndex('node', name);
  const movable = pods.filter(needsEviction);
  const ownPod = pods.find((pod) => podName(pod) === ownPodKey(state.settings));
  const [local] = cluster.volumes.byIndex('host', name);
  return {
    pods: movable.length,
    hostsOperator: ownPod !== undefined,
    boundToZone: movable.flatMap(claimsOf).some((claim) => cluster.volumes.byIndex('claim', claim).some(isBoundToZone)),
    localVolume: local && {
      reason: 'LocalVolume',
      message: `${name} holds the local volume ${local.metadata.name} of claim ${claimOf(local)}, and localVolumes is Keep`,
    },
    doNotDisrupt: doNotDisrupt(node, pods),
    budget: budgetObstacle(pods, cluster.budgetsIn),
    barrier: cloudBarrier ?? (ownPod && lastHome(ownPod, node, cluster.nodes.list())),
  };
}

/** A node that was drained and then could not be removed would cost money and serve nothing. */
function unusableCloud(state: State, fleetNode: FleetNode): Problem | undefined {
  const { spec } = fleetNode;
  const { account, problem } = accessFor(state, spec);
  const reading = { reason: READING_CLOUD, message: `reading ${spec.provider}` };
  if (!account) return problem ?? reading;
  return (
    account.failure ?? (account.listed ? account.groups && groupBarrier(state, account.groups, fleetNode) : reading)
  );
}

function lastHome(ownPod: Pod, home: Node, nodes: readonly Node[]): Problem | undefined {
  const canHost = (node: Node) =>
    node !== home &&
    isReady(node) &&
    !node.spec.unschedulable &&
    admits({ ...node.metadata, taints: node.spec.taints }, ownPod);
  if (nodes.some(canHost)) return undefined;
  return {
    reason: 'HostsOperator',
    message: `${home.metadata.name} runs the operator (${podName(ownPod)}), and no other node can host it`,
  };
}
