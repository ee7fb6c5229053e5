// A node as the scheduler sees it, whether it is real, booting or only being considered.
import type { NodeTaint } from '../../model/kubernetes.js';
import type { Resources } from '../../model/resources.js';
import { admits, type Labels, selectsNode } from '../selectors.js';
import { addDemand, ATTACH, type Demand, PORT, PORT_SHARES, type Shape } from './shape.js';

export const HOSTNAME = 'kubernetes.io/hostname';

export interface Host {
  name: string;
  labels: Labels;
  taints: readonly NodeTaint[];
  allocatable: Resources;
  used: Resources;
  pods: Demand;
  /** It takes new pods. One that does not is still a topology domain. */
  open: boolean;
}

export function emptyHost({
  name,
  labels,
  taints,
  allocatable,
}: Pick<Host, 'name' | 'labels' | 'taints' | 'allocatable'>): Host {
  return { name, labels, taints, allocatable, used: {}, pods: new Map(), open: true };
}

/** A negative count takes pods off. Inside a simulation, use its own `put`. */
export function load(host: Host, shape: Shape, count: number): void {
  addDemand(host.pods, shape, count);
  for (const [name, amount] of shape.needs) host.used[name] = (host.used[name] ?? 0) + amount * count;
}

/** The scheduler sets no attach limit for a driver that has not stated one. */
export function free({ allocatable, used }: Host, name: string): number {
  const total = allocatable[name] ?? (name.startsWith(PORT) ? PORT_SHARES : name.startsWith(ATTACH) ? Infinity : 0);
  return total - (used[name] ?? 0);
}

/** How many more pods of the shape there are resources for. */
export function room(host: Host, { needs }: Shape): number {
  let most = Infinity;
  for (const [name, amount] of needs) {
    const left = free(host, name);
    if (left < amount) return 0;
    most = Math.min(most, Math.floor(left / amount));
  }
  return most;
}

export const reachesVolumes = (host: Host, { reach }: Shape) =>
  reach.every((selector) => selectsNode(selector, host.name, host.labels));

export const suits = (host: Host, shape: Shape) => admits(host, shape) && reachesVolumes(host, shape);

/** The larger of the shares of CPU and memory that are taken. The default scheduler's scores favour the lowest. */
export function fullness({ allocatable, used }: Host, adding?: Shape): number {
  const share = (name: string) => ((used[name] ?? 0) + (adding?.spec.requests[name] ?? 0)) / (allocatable[name] || 1);
  return Math.max(share('cpu'), share('memory'));
}

/** The model cannot tell where else such a pod could run, and would buy it no node. */
export const holdsUnplannable = ({ pods }: Host) => [...pods.keys()].some(({ daemon, problem }) => !daemon && problem);

export function workloadOf({ pods }: Host): Demand {
  return new Map([...pods].filter(([shape]) => !shape.daemon));
}
