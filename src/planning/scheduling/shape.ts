// Pods that the scheduler cannot tell apart are one shape, so that work grows with the shapes and not with the pods.
import { getOrCreate } from '../../model/collections.js';
import type { DaemonSet, Pod } from '../../model/kubernetes.js';
import type { AffinityTerm, PodSpec } from '../../model/pod-spec.js';
import { largestOf, type Resources, sumOf } from '../../model/resources.js';
import type { NodeSelector } from '../../model/selector.js';
import { shortHash } from '../../model/tags.js';
import type { Labels } from '../selectors.js';
import { needsEviction } from '../workloads.js';
import { type Storage, type VolumeNeed, volumeNeeds } from './volumes.js';

export interface Shape {
  /** The same in every process. */
  id: string;
  namespace: string;
  /** Only those that some pod's rule selects on. */
  labels: Labels;
  spec: PodSpec;
  /** It belongs to its node, as a DaemonSet's pod or a static one does. */
  daemon: boolean;
  /** Resources, its own slot, host ports and attach slots. None is zero. */
  needs: [name: string, amount: number][];
  /** Its node must match each of these to reach its volumes. */
  reach: NodeSelector[];
  /** Equal for shapes that the same labels and taints admit. */
  placement: string;
  /** Why no new node would help. */
  problem: string | undefined;
}

/** How many pods of each shape. */
export type Demand = Map<Shape, number>;

export function addDemand(demand: Demand, shape: Shape, count: number): void {
  const total = (demand.get(shape) ?? 0) + count;
  if (total > 0) demand.set(shape, total);
  else demand.delete(shape);
}

export const ATTACH = 'attach slots of ';
export const PORT = 'host port ';
/** A port on all addresses takes all its shares, and a port on one address takes one. */
export const PORT_SHARES = 1024;

export const affinityOf = ({ affinity }: PodSpec): AffinityTerm[] =>
  affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
export const antiAffinityOf = ({ affinity }: PodSpec): AffinityTerm[] =>
  affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];

export class Shapes {
  readonly #storage: Storage;
  readonly #selectedKeys: Set<string>;
  readonly #byId = new Map<string, Shape>();
  /** Replicas share their labels object, which spares all but the first of them the work. */
  readonly #seen = new Map<Labels, Map<string, Shape>>();

  /** `specs` are those of all the pods that will be asked about. */
  constructor(specs: Iterable<PodSpec>, storage: Storage) {
    const distinct = new Map<string, PodSpec>();
    for (const spec of specs) distinct.set(spec.id, spec);
    this.#selectedKeys = new Set([...distinct.values()].flatMap(selectedKeys));
    this.#storage = storage;
  }

  get all(): Iterable<Shape> {
    return this.#byId.values();
  }

  of(pod: Pod): Shape {
    const { spec, metadata } = pod;
    const { namespace = '', labels } = metadata;
    const daemon = !needsEviction(pod);
    if (spec.volumes.length > 0) return this.#shape(namespace, labels, spec, daemon, volumeNeeds(pod, this.#storage));
    const alike = getOrCreate(this.#seen, labels, () => new Map<string, Shape>());
    const seen = alike.get(spec.id);
    if (seen?.namespace === namespace && seen.daemon === daemon) return seen;
    const shape = this.#shape(namespace, labels, spec, daemon, []);
    alike.set(spec.id, shape);
    return shape;
  }

  /** A running pod shows what admission adds to the template, such as a LimitRange's defaults or an injected sidecar. */
  ofDaemonSet({ metadata, spec: { template } }: DaemonSet, running: Pod | undefined): Shape {
    const requests = largestOf(template.spec.requests, running?.spec.requests ?? {});
    const spec = { ...template.spec, requests, id: `${metadata.name}/${template.spec.id}` };
    return this.#shape(metadata.namespace ?? '', template.metadata.labels, spec, true, []);
  }

  #shape(namespace: string, allLabels: Labels, spec: PodSpec, daemon: boolean, volumes: VolumeNeed[]): Shape {
    const labels = Object.entries(allLabels).filter(([key]) => this.#selectedKeys.has(key));
    const identity = JSON.stringify([namespace, spec.id, daemon, labels, volumes]);
    return getOrCreate(this.#byId, identity, () => {
      const reach = volumes.flatMap((volume) => volume.reach ?? []);
      const devices = spec.claimsDevices ? 'it has resourceClaims, which nodefleet cannot plan for' : undefined;
      return {
        id: shortHash(identity, 8),
        namespace,
        labels: Object.fromEntries(labels),
        spec,
        daemon,
        needs: Object.entries(needsOf(spec, volumes)).filter(([, amount]) => amount > 0),
        reach,
        placement: JSON.stringify([spec.nodeSelector, spec.affinity?.nodeAffinity, spec.tolerations, reach]),
        problem: volumes.find(({ problem }) => problem)?.problem ?? devices,
      };
    });
  }
}

function needsOf({ requests, hostPorts }: PodSpec, volumes: readonly VolumeNeed[]): Resources {
  const ports = hostPorts.map(({ port, address }) =>
    address ? { [PORT + port]: 1, [`${PORT}${port} on ${address}`]: PORT_SHARES } : { [PORT + port]: PORT_SHARES },
  );
  const slots = volumes.flatMap(({ driver }) => (driver ? [{ [ATTACH + driver]: 1 }] : []));
  return sumOf(requests, { pods: 1 }, largestOf(...ports), ...slots);
}

function selectedKeys(spec: PodSpec): string[] {
  const selectors = [...affinityOf(spec), ...antiAffinityOf(spec), ...spec.spread].map((rule) => rule.labelSelector);
  return [
    ...selectors.flatMap((selector) => Object.keys(selector?.matchLabels ?? {})),
    ...selectors.flatMap((selector) => selector?.matchExpressions.map(({ key }) => key) ?? []),
    ...spec.spread.flatMap(({ matchLabelKeys }) => matchLabelKeys),
  ];
}
