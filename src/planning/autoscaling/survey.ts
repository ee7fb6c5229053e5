// Builds the model of a cluster: its hosts with what runs on them, and the pods that need a place.
import { getOrCreate, groupBy } from '../../model/collections.js';
import { MINUTE } from '../../model/duration.js';
import type { Node, Pod } from '../../model/kubernetes.js';
import { type Host, load, room, suits } from '../scheduling/host.js';
import { addDemand, type Demand, type Shape, Shapes } from '../scheduling/shape.js';
import { Simulation } from '../scheduling/simulation.js';
import type { Work } from '../work.js';
import { isFinished, needsEviction } from '../workloads.js';
import { allocatableOf, type Allocatables } from './allocatable.js';
import { type Prospect, prospectOf, realHost } from './hosts.js';
import type { Machine, ScalingPool, Snapshot } from './types.js';

/** Pods below this priority run only in room that others leave. It is cluster-autoscaler's default too. */
const EXPENDABLE_BELOW = -10;
/** A pod that is being deleted counts as gone while its deadline is this near. */
const TERMINATION_MS = 2 * MINUTE;

export interface Member extends Prospect {
  machine: Machine;
  /** Undefined unless the pool is autoscaled. */
  pool: ScalingPool | undefined;
  /** Its Node as it is now, without pods. */
  real: Host | undefined;
  pods: readonly Pod[];
}

export interface Survey {
  now: number;
  simulation: Simulation;
  members: Member[];
  /** Those that take pods now come first, and then those that will. */
  hosts: Host[];
  daemons: Shape[];
  /** The pods that a launch is for. */
  pending: Map<Shape, Pod[]>;
  /** How many pods of each shape are bound. */
  running: Demand;
  /** DaemonSet pods that do not fit their node. */
  starved: Pod[];
  shapeOf(pod: Pod): Shape;
}

/** The nodes of a deleted pool count too, so that its successor buys before they drain. */
export const isLeaving = ({ drainingSince, retiring }: Machine) =>
  drainingSince !== undefined || retiring === 'PoolDeleted';

export const isExpendable = ({ spec }: Pod) => (spec.priority ?? 0) < EXPENDABLE_BELOW;
export const isUnschedulable = ({ status }: Pod) => status.conditions.some(({ reason }) => reason === 'Unschedulable');

/** Another scheduler may have reasons of its own to wait, so its pods count only once it has given up on them. */
export function awaitsNode(pod: Pod): boolean {
  const { spec, metadata } = pod;
  if (spec.nodeName || spec.gated || metadata.deletionTimestamp || isFinished(pod)) return false;
  return !isExpendable(pod) && (!spec.ownScheduler || isUnschedulable(pod));
}

export function* surveyOf(snapshot: Snapshot, allocatables: Allocatables): Work<Survey> {
  const { now, machines } = snapshot;
  const specs = [
    ...snapshot.pods.map(({ spec }) => spec),
    ...snapshot.daemonSets.map(({ spec }) => spec.template.spec),
  ];
  const shapes = new Shapes(specs, snapshot.storage);
  const { byNode, daemonPods, ...waiting } = yield* sortPods(snapshot, shapes);
  const daemons = snapshot.daemonSets
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map((daemonSet) => {
      const { namespace, name } = daemonSet.metadata;
      return { name, shape: shapes.ofDaemonSet(daemonSet, daemonPods.get(`${namespace}/${name}`)) };
    });

  const real = new Map<Node, Host>();
  for (const node of snapshot.nodes) {
    real.set(node, realHost(node, allocatableOf(node, snapshot.csiNode(node.metadata.name))));
    yield;
  }
  allocatables.learn(
    machines.flatMap(({ blueprint, node }) => {
      const allocatable = node && real.get(node)?.allocatable;
      return node && allocatable ? [{ blueprint, node, allocatable }] : [];
    }),
  );

  const pools = new Map(snapshot.pools.map((pool) => [pool.name, pool]));
  const members: Member[] = [];
  for (const machine of machines) {
    const own = machine.node && real.get(machine.node);
    if (machine.node) real.delete(machine.node);
    const pods = (own && byNode.get(own.name)) ?? [];
    const prospect = prospectOf(machine, own, { now, allocatables, idle: !pods.some(needsEviction) });
    if (!prospect) continue;
    if (isLeaving(machine)) prospect.host.open = false;
    members.push({ ...prospect, machine, pool: pools.get(machine.pool), real: own, pods });
    yield;
  }

  const byStarting = groupBy(members, ({ starting }) => starting);
  const hostsOf = (starting: boolean) => byStarting.get(starting)?.map(({ host }) => host) ?? [];
  const hosts = [...real.values(), ...hostsOf(false), ...hostsOf(true)];
  const running: Demand = new Map();
  for (const host of hosts) {
    for (const pod of byNode.get(host.name) ?? []) {
      if (isExpendable(pod) || isAboutToEnd(pod, now)) continue;
      const shape = shapes.of(pod);
      load(host, shape, 1);
      if (pod.spec.nodeName) addDemand(running, shape, 1);
    }
    yield;
  }
  for (const member of members) if (member.until !== undefined) awaitDaemons(member, daemons);

  return {
    ...waiting,
    now,
    members,
    hosts,
    running,
    daemons: daemons.map(({ shape }) => shape),
    simulation: new Simulation(hosts, shapes.all, snapshot.namespaceLabels),
    shapeOf: (pod) => shapes.of(pod),
  };
}

function* sortPods({ pods }: Snapshot, shapes: Shapes) {
  const byNode = new Map<string, Pod[]>();
  const pending = new Map<Shape, Pod[]>();
  const daemonPods = new Map<string, Pod>();
  const starved: Pod[] = [];
  for (const [index, pod] of pods.entries()) {
    if (index % 256 === 0) yield;
    if (isFinished(pod)) continue;
    const daemonSet = daemonSetOf(pod);
    if (daemonSet) daemonPods.set(`${pod.metadata.namespace}/${daemonSet}`, pod);
    // The scheduler is making room for a nominated pod, and keeps that room for it.
    const home = pod.spec.nodeName ?? pod.status.nominatedNodeName;
    if (home) getOrCreate(byNode, home, () => []).push(pod);
    else if (daemonSet && isUnschedulable(pod)) starved.push(pod);
    else if (!daemonSet && awaitsNode(pod)) getOrCreate(pending, shapes.of(pod), () => []).push(pod);
  }
  return { byNode, pending, daemonPods, starved };
}

const daemonSetOf = ({ metadata }: Pod) => metadata.ownerReferences.find(({ kind }) => kind === 'DaemonSet')?.name;

export function isAboutToEnd({ metadata }: Pod, now: number): boolean {
  return (
    metadata.deletionTimestamp !== undefined && Math.abs(Date.parse(metadata.deletionTimestamp) - now) < TERMINATION_MS
  );
}

/** Keeps room on a new node for the DaemonSet pods that have not arrived yet. */
function awaitDaemons({ host, pods }: Member, daemons: readonly { name: string; shape: Shape }[]): void {
  for (const { name, shape } of daemons) {
    const arrived = pods.some((pod) => pod.metadata.namespace === shape.namespace && daemonSetOf(pod) === name);
    if (!arrived && suits(host, shape) && room(host, shape) > 0) load(host, shape, 1);
  }
}
