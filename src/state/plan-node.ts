import type { FleetNode } from '../crds/fleetnode.js';
import { TAINTS } from '../crds/names.js';
import { findCondition } from '../crds/status.js';
import { memoized } from '../model/collections.js';
import type { Instance } from '../model/instance.js';
import { isReady, type Node } from '../model/kubernetes.js';
import { acceptanceMarks, bornAt, markedAt, markOf, replacedBy } from '../model/marks.js';
import type { Problem } from '../model/problem.js';
import { phaseOf } from '../planning/conditions.js';
import { labelsOfNode } from '../planning/constraints.js';
import { usageOfNode } from '../planning/limits.js';
import { pendingStartupTaint } from '../planning/node-shape.js';
import { CAUSES, type Cause, type PlanNode } from '../planning/pool/types.js';
import type { Pricing } from '../planning/pricing.js';
import { REQUEST_REFUSED } from './controller.js';

const labelsOf = memoized(labelsOfNode);

/** Why a node is on its way out, if it is. */
export function causeOf(fleetNode: FleetNode): Cause | undefined {
  return CAUSES.find((cause) => cause === markOf(fleetNode, 'retiring'));
}

type Circumstances = [node: Node | undefined, pricing: Pricing, outdated: string | undefined];

/** Few of a large pool's nodes change from one plan to the next. */
const described = new WeakMap<FleetNode, { from: Circumstances; planNode: PlanNode }>();

/** A FleetNode as the planner sees it. */
export function planNodeOf(fleetNode: FleetNode, ...from: Circumstances): PlanNode {
  const known = described.get(fleetNode);
  if (known?.from.every((input, index) => input === from[index])) return known.planNode;
  const planNode = describe(fleetNode, ...from);
  described.set(fleetNode, { from, planNode });
  return planNode;
}

/** Where its status could be behind, the Node has the last word. */
function describe(fleetNode: FleetNode, ...[node, pricing, outdated]: Circumstances): PlanNode {
  const { metadata, spec, status } = fleetNode;
  const phase = phaseOf(fleetNode);
  const joinedAt = markedAt(fleetNode, 'joinedAt');
  const createdAt = bornAt(fleetNode);
  const drained = findCondition(fleetNode, 'Drained');
  const draining = markOf(fleetNode, 'drainSince') !== undefined;
  return {
    name: metadata.name,
    labels: labelsOf(spec),
    usage: usageOfNode(spec, pricing),
    createdAt,
    phase,
    phaseSince: status?.phaseSince ? Date.parse(status.phaseSince) : createdAt,
    accepted: (markOf(fleetNode, 'instanceId') ?? status?.cloudStatus?.id) !== undefined,
    joined: joinedAt !== undefined,
    available: joinedAt !== undefined && phase === 'READY' && isReady(node) && !draining,
    cordoned: node?.spec.unschedulable === true,
    nodeReady: isReady(node),
    launchFailure: joinedAt === undefined ? markOf(fleetNode, 'launchFailure') : undefined,
    launchWait: launchWait(fleetNode),
    joinWait: joinWait(fleetNode),
    outdated,
    replaces: replacedBy(markOf(fleetNode, 'replaces')),
    deleting: metadata.deletionTimestamp !== undefined,
    draining: draining
      ? { cause: causeOf(fleetNode) ?? 'Deleted', drained: drained?.status === 'True', waiting: drainWait(fleetNode) }
      : undefined,
    untouchable: untouchable(fleetNode, node, joinedAt !== undefined),
  };
}

/** An operator that ends just after a launch leaves no record of it, and the cloud's list is all that tells of the machine. */
export function withMachine(node: PlanNode, fleetNode: FleetNode, machine: Instance | undefined): PlanNode {
  if (!machine) return node;
  const cameLate = acceptanceMarks(fleetNode, machine).acceptedAt !== undefined;
  return { ...node, accepted: true, createdAt: cameLate ? machine.createdAt : node.createdAt };
}

function launchWait(fleetNode: FleetNode): string | undefined {
  const ready = findCondition(fleetNode, 'Ready');
  return phaseOf(fleetNode) === 'PROVISIONING' && ready?.reason !== 'PROVISIONING' ? ready?.message : undefined;
}

/** The steps of an ordinary boot are left out, so that the pool's status is not written for each. */
function joinWait(fleetNode: FleetNode): string | undefined {
  const ready = findCondition(fleetNode, 'Ready');
  const ordinary = ['Ready', 'PROVISIONING', 'NOT_CONNECTED', 'NOT_READY'];
  return ready && !ordinary.includes(ready.reason) ? ready.message : undefined;
}

function drainWait(fleetNode: FleetNode): Problem | undefined {
  const ready = findCondition(fleetNode, 'Ready');
  const begun = findCondition(fleetNode, 'Drained') !== undefined || ready?.reason === REQUEST_REFUSED;
  if (!ready || !begun || ready.reason === 'Removing') return undefined;
  return {
    reason: ready.reason,
    message: ready.message,
    stalled: findCondition(fleetNode, 'Stalled')?.status === 'True',
  };
}

function untouchable(fleetNode: FleetNode, node: Node | undefined, joined: boolean): Problem | undefined {
  const match = findCondition(fleetNode, 'ProviderIDMatches');
  if (match?.status === 'False' && !isReady(node)) return { reason: match.reason, message: match.message };
  if (joined || !node || !isReady(node)) return undefined;
  // It may have joined while the operator was away or paused, and only waits to be labelled.
  const othersTaints = { ...node, spec: { taints: node.spec.taints.filter(({ key }) => key !== TAINTS.unregistered) } };
  const waitsForUs = pendingStartupTaint(othersTaints, fleetNode.spec.launch?.template.startupTaints) === undefined;
  return waitsForUs ? { reason: 'Launching', message: `${node.metadata.name} is joining` } : undefined;
}
