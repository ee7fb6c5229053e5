// Turns Nodes, and machines that will be Nodes, into the model's hosts.
import { TAINTS } from '../../crds/names.js';
import { isReady, type Node, type NodeTaint } from '../../model/kubernetes.js';
import type { Resources } from '../../model/resources.js';
import { taintId } from '../node-shape.js';
import { emptyHost, type Host, HOSTNAME } from '../scheduling/host.js';
import { type Allocatables, fromDrivers } from './allocatable.js';
import type { Blueprint, Machine } from './types.js';

const STARTUP_TAINT =
  /^node\.kubernetes\.io\/(not-ready|network-unavailable)$|\/(uninitialized|unregistered|agent-not-ready)$|^(startup|ignore)-taint\.cluster-autoscaler\.kubernetes\.io\//;
/** A taint that nobody declared is given this share of `joinTimeout` to go away. */
const STRANGE_TAINT_PATIENCE = 1 / 3;

export function expectedHost(name: string, blueprint: Blueprint, allocatables: Allocatables): Host {
  const labels = { 'kubernetes.io/os': 'linux', ...blueprint.traits.volumes?.labels, ...blueprint.labels };
  return emptyHost({
    name,
    labels: { ...labels, [HOSTNAME]: name },
    taints: blueprint.taints,
    allocatable: allocatables.expected(blueprint),
  });
}

export function realHost(node: Node, allocatable: Resources): Host {
  const { name, labels = {} } = node.metadata;
  const host = emptyHost({ name, labels, taints: node.spec.taints, allocatable });
  host.open = isReady(node) && !node.spec.unschedulable;
  return host;
}

export interface Prospect {
  /** The machine as it will be once it has started. */
  host: Host;
  /** It cannot take its pods yet. */
  starting: boolean;
  /** A taint that keeps it from them, and that nobody declared. */
  strangeTaint?: NodeTaint;
  /** When the benefit of the doubt ends. */
  until?: number;
}

/** A new machine counts for what it was bought as, until it is that or `joinTimeout` has passed. */
export function prospectOf(
  machine: Machine,
  real: Host | undefined,
  { now, idle, allocatables }: { now: number; idle: boolean; allocatables: Allocatables },
): Prospect | undefined {
  const { name, blueprint, node, joinedAt, joinTimeoutMs } = machine;
  const until = machine.createdAt + joinTimeoutMs;
  const hopeless = machine.lost || machine.drainingSince !== undefined || node?.spec.unschedulable;
  if (now >= until || hopeless || (joinedAt !== undefined && !real?.open))
    return real && { host: real, starting: false };

  const expected = expectedHost(name, blueprint, allocatables);
  if (!real) return { host: expected, starting: true, until };

  const wanted = new Set(blueprint.taints.map(taintId));
  const extra = real.taints.filter((taint) => !wanted.has(taintId(taint)) && taint.effect !== 'PreferNoSchedule');
  const strange = extra.find(({ key }) => !STARTUP_TAINT.test(key) && key !== TAINTS.unregistered);
  const strangeUntil = (joinedAt ?? now) + joinTimeoutMs * STRANGE_TAINT_PATIENCE;
  const strangeTaint = joinedAt === undefined ? undefined : strange;
  if (strangeTaint && (!idle || now >= strangeUntil)) return { host: real, starting: false };

  const promised = Object.entries(fromDrivers(blueprint)).filter(([resource]) => !real.allocatable[resource]);
  const host = emptyHost({
    name: real.name,
    labels: { ...expected.labels, ...real.labels },
    taints: blueprint.taints,
    allocatable: { ...expected.allocatable, ...real.allocatable, ...Object.fromEntries(promised) },
  });
  const starting = joinedAt === undefined || extra.length > 0 || promised.some(([key]) => key.endsWith('/gpu'));
  return { host, starting, strangeTaint, until: strangeTaint ? Math.min(until, strangeUntil) : until };
}
