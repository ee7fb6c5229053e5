// How much of a machine pods can use: a cautious guess at first, and then what real Nodes have shown.
import { getOrCreate } from '../../model/collections.js';
import type { CsiNode, Node } from '../../model/kubernetes.js';
import { GIB, MIB } from '../../model/quantity.js';
import { largestOf, parseResources, type Resources, sumOf } from '../../model/resources.js';
import { ATTACH } from '../scheduling/shape.js';
import type { Blueprint } from './types.js';

const KUBELET_MAX_PODS = 110;
const EVICTION_MEMORY = 100 * MIB;
/** Firmware and the kernel take a fixed part and a share of the listed memory. */
const KERNEL_MEMORY = { bytes: 150 * MIB, share: 0.045 };
/** What is left of a disk after the file system and the kubelet's eviction threshold. */
const USABLE_DISK = 0.85;
const SMALLEST_DEFAULT_DISK = 20 * GIB;

const parsed = new WeakMap<Node, Resources>();

export function allocatableOf(node: Node, csiNode: CsiNode | undefined): Resources {
  const own = parsed.get(node) ?? parseResources(node.status.allocatable);
  parsed.set(node, own);
  const limits = (csiNode?.spec.drivers ?? []).flatMap(({ name, allocatable }) =>
    allocatable?.count === undefined ? [] : [[ATTACH + name, allocatable.count] as const],
  );
  return limits.length === 0 ? own : { ...own, ...Object.fromEntries(limits) };
}

/** What appears on a Node only once a driver has started there. */
export function fromDrivers({ size, traits: { volumes } }: Blueprint): Resources {
  return {
    ...(size.gpus > 0 && { [`${size.accelerator?.maker ?? 'nvidia'}.com/gpu`]: size.gpus }),
    ...(volumes && { [ATTACH + volumes.driver]: volumes.attachLimit }),
  };
}

/** A restart forgets nothing that a Node still shows. */
export class Allocatables {
  readonly #seen = new Map<string, Resources>();
  /** For each cloud and listed memory, the share of it that a kubelet found. */
  readonly #memoryFound = new Map<string, Map<number, number>>();

  /** Of Nodes that should be alike, the smallest counts. What is learned stays after they have gone. */
  learn(nodes: Iterable<{ blueprint: Blueprint; node: Node; allocatable: Resources }>): void {
    const fresh = new Map<string, Resources>();
    for (const { blueprint, node, allocatable } of nodes) {
      if (!allocatable.cpu || !allocatable.memory) continue;
      const smallest = fresh.get(blueprint.key);
      if (!smallest) this.#learnMemory(blueprint, node);
      const lowest = smallest ?? {};
      for (const [name, amount] of Object.entries(allocatable))
        if (amount > 0) lowest[name] = Math.min(lowest[name] ?? Infinity, amount);
      fresh.set(blueprint.key, lowest);
    }
    for (const [key, allocatable] of fresh) this.#seen.set(key, allocatable);
  }

  expected(blueprint: Blueprint): Resources {
    return { ...fromDrivers(blueprint), ...(this.#seen.get(blueprint.key) ?? this.#guess(blueprint)) };
  }

  #learnMemory({ size }: Blueprint, { status }: Node): void {
    const { memory } = parseResources(status.capacity);
    const found = getOrCreate(this.#memoryFound, size.provider, () => new Map<number, number>());
    if (memory) found.set(size.memoryBytes, Math.min(1, memory / size.memoryBytes));
  }

  #guess({ size, traits, kubelet = {} }: Blueprint): Resources {
    const own = sumOf(parseResources(kubelet.kubeReserved), parseResources(kubelet.systemReserved));
    const reserved = largestOf(own, traits.reserved ?? {});
    const less = (name: string, total: number) => ({ [name]: Math.max(0, Math.floor(total - (reserved[name] ?? 0))) });
    return {
      ...less('cpu', size.cpu * 1000),
      ...less('memory', this.#guessMemory(size) - EVICTION_MEMORY),
      ...less('ephemeral-storage', (size.diskBytes || SMALLEST_DEFAULT_DISK) * USABLE_DISK),
      pods: kubelet.maxPods ?? traits.maxPods ?? KUBELET_MAX_PODS,
    };
  }

  /** A larger machine loses no greater a share than a smaller one, so the nearest smaller one is a safe guide. */
  #guessMemory({ provider, memoryBytes }: Blueprint['size']): number {
    let nearest = { listed: 0, share: 1 - KERNEL_MEMORY.share - KERNEL_MEMORY.bytes / memoryBytes };
    for (const [listed, share] of this.#memoryFound.get(provider) ?? [])
      if (listed <= memoryBytes && listed > nearest.listed) nearest = { listed, share };
    return memoryBytes * nearest.share;
  }
}
