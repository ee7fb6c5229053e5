import type { FleetNode, FleetNodeStatus } from '../../crds/fleetnode.js';
import type { NewCondition, Phase } from '../../crds/status.js';
import { timestamp } from '../../model/duration.js';
import type { Node } from '../../model/kubernetes.js';
import { markOf } from '../../model/marks.js';
import type { Problem } from '../../model/problem.js';
import { condition, kstatus } from '../../planning/conditions.js';
import { pendingStartupTaint } from '../../planning/node-shape.js';
import type { Drain } from './drain.js';
import type { Machine } from './machine.js';

export interface Findings {
  phase: Phase;
  machine: Machine;
  node: Node | undefined;
  /** What this pass could not get past. */
  problem: Problem | undefined;
  drain: Drain | undefined;
}

export function fleetNodeStatus(fleetNode: FleetNode, findings: Findings, now: number) {
  const { phase, machine, node, drain } = findings;
  const before = fleetNode.status;
  const conditions: NewCondition[] = kstatus(waitingOn(fleetNode, findings), { reason: 'Ready', message: '' });
  if (drain)
    conditions.push(condition('Drained', drain.done, drain.done ? { reason: 'Drained', message: '' } : drain.waiting));
  const providerID = node?.spec.providerID;
  if (
    providerID &&
    // k3s's own cloud controller knows no machines, and makes the id from the name.
    providerID !== `k3s://${node.metadata.name}` &&
    machine.seen === 'instance' &&
    machine.instance.providerID &&
    providerID.toLowerCase() !== machine.instance.providerID.toLowerCase()
  ) {
    const message = `Node ${node.metadata.name} has the provider id ${providerID}, and its machine has ${machine.instance.providerID}`;
    conditions.push(condition('ProviderIDMatches', false, { reason: 'ProviderIDMismatch', message }));
  }
  return {
    phase,
    phaseSince: before?.phase === phase && before.phaseSince ? before.phaseSince : timestamp(now),
    cloudStatus: cloudStatus(fleetNode, findings),
    kubernetesStatus: node && kubernetesStatus(node),
    conditions,
  };
}

function cloudStatus(fleetNode: FleetNode, { machine, problem }: Findings): FleetNodeStatus['cloudStatus'] {
  const failure = markOf(fleetNode, 'launchFailure');
  if (machine.seen === 'instance') {
    const { id, cloudState, message, resourceName } = machine.instance;
    return { id, status: cloudState, statusMessage: clip(message ?? failure), resourceName };
  }
  const { id = markOf(fleetNode, 'instanceId'), resourceName } = fleetNode.status?.cloudStatus ?? {};
  const why =
    machine.seen === 'unreadable'
      ? machine.problem.message
      : machine.seen === 'gone'
        ? 'the cloud has no such machine'
        : problem?.message;
  return { id, statusMessage: clip(failure ?? why), resourceName };
}

function kubernetesStatus({ metadata, spec, status }: Node): FleetNodeStatus['kubernetesStatus'] {
  return {
    id: metadata.name,
    conditions: status.conditions.slice(0, 64).map(({ type, status: holds, reason, message, lastTransitionTime }) => ({
      type,
      status: holds,
      reason: reason?.slice(0, 253),
      message: clip(message),
      lastTransitionTime: lastTransitionTime ?? undefined,
    })),
    taints: spec.taints.slice(0, 128).map(({ key, value, effect }) => ({ key, value, effect })),
    attachedVolumes: status.volumesAttached.slice(0, 256).map(({ name }) => name),
  };
}

const clip = (text: string | undefined) => text?.slice(0, 1024);

function waitingOn(fleetNode: FleetNode, { phase, machine, node, problem, drain }: Findings): Problem | undefined {
  if (problem) return problem;
  if (drain) return drain.done ? { reason: 'Removing', message: 'the node is drained' } : drain.waiting;
  const failure = markOf(fleetNode, 'launchFailure');
  if (failure) return { reason: 'LaunchFailed', message: failure };
  if (machine.seen === 'unreadable') return machine.problem;
  if (phase !== 'READY')
    return { reason: phase, message: explain(phase, machine, node, markOf(fleetNode, 'joinedAt') !== undefined) };
  const taint =
    node && !markOf(fleetNode, 'joinedAt')
      ? pendingStartupTaint(node, fleetNode.spec.launch?.template.startupTaints)
      : undefined;
  return taint === undefined
    ? undefined
    : { reason: 'StartupTaint', message: `waiting for the taint ${taint} to be removed` };
}

function explain(phase: Exclude<Phase, 'READY'>, machine: Machine, node: Node | undefined, joined: boolean): string {
  switch (phase) {
    case 'PROVISIONING':
      return 'waiting for the machine to start';
    case 'NOT_CONNECTED':
      return joined
        ? 'the machine runs, but something deleted its Node'
        : 'the machine runs; waiting for its Node to register';
    case 'NOT_READY':
      return `the Node is not Ready: ${node?.status.conditions.find(({ type }) => type === 'Ready')?.message ?? 'it has not reported yet'}`;
    case 'STOPPED':
      return 'the machine is off';
    case 'MISSING':
      return 'the machine is gone';
    case 'UNKNOWN':
      if (machine.seen === 'gone') return 'the cloud says that the machine is gone, but its Node is Ready';
      return machine.seen === 'instance' && machine.instance.state === 'unknown'
        ? `the cloud's state "${machine.instance.cloudState}" is new to nodefleet`
        : 'Nodes cannot be read';
  }
}
