// What the machines of a pool are expected to be like as Nodes.
import type { FleetSpec } from '../crds/fleet.js';
import type { FleetNodeSpec } from '../crds/fleetnode.js';
import { LABELS } from '../crds/names.js';
import type { NodePool } from '../crds/nodepool.js';
import { getOrCreate } from '../model/collections.js';
import type { Offering } from '../model/offering.js';
import { GIB, parseQuantity } from '../model/quantity.js';
import type { Blueprint } from '../planning/autoscaling/types.js';
import { templateHash } from '../planning/drift.js';
import { identityLabels, mergeTaints } from '../planning/node-shape.js';
import type { Candidate } from '../planning/offering-choice.js';
import type { FleetView } from './fleet-view.js';

export class Blueprints {
  readonly #pool: NodePool | undefined;
  readonly #fleet: FleetView | undefined;
  readonly #taints: NonNullable<FleetSpec['taints']>;
  readonly #hashes = new Map<Offering['provider'], string>();
  readonly #accelerators = new Map<string, Offering['accelerator']>();

  constructor(pool: NodePool | undefined, fleet: FleetView | undefined) {
    this.#pool = pool;
    this.#fleet = fleet;
    this.#taints = mergeTaints(fleet?.fleet.spec.taints, pool?.spec.template?.taints);
  }

  ofCandidate({ offering, labels }: Candidate): Blueprint {
    const { provider, instanceType } = offering;
    const { fleet, template = {} } = this.#pool?.spec ?? {};
    const hash = getOrCreate(this.#hashes, provider, () => templateHash(template, provider));
    const diskBytes = offering.diskBytes ?? Math.ceil(parseQuantity(template.disk?.size) / GIB) * GIB;
    const own = { [LABELS.fleet]: fleet, [LABELS.pool]: this.#pool?.metadata.name };
    const traits = this.#traitsOf(offering);
    return {
      key: [provider, instanceType, hash, diskBytes].join('/'),
      size: { ...offering, diskBytes },
      traits,
      kubelet: template.kubelet,
      labels: { ...template.labels, ...labels, ...own, [LABELS.cloudfleetProvider]: provider },
      taints: mergeTaints(this.#taints, traits.taints),
    };
  }

  ofNode(spec: FleetNodeSpec): Blueprint {
    const { provider, instanceType, resources } = spec;
    const diskBytes = parseQuantity(spec.disk?.size);
    const size = { ...resources, provider, diskBytes, memoryBytes: parseQuantity(resources.memory) };
    const traits = this.#traitsOf({ ...spec, ...size });
    return {
      key: [provider, instanceType, spec.templateHash, diskBytes].join('/'),
      size: { ...size, accelerator: resources.gpus > 0 ? this.#acceleratorOf(spec) : undefined },
      traits,
      kubelet: spec.launch?.template.kubelet,
      labels: { ...this.#pool?.spec.template?.labels, ...identityLabels(spec) },
      taints: mergeTaints(this.#taints, traits.taints),
    };
  }

  #traitsOf(
    machine: Pick<Offering, 'provider' | 'instanceType' | 'region' | 'zone' | 'capacityType' | 'cpu' | 'memoryBytes'>,
  ) {
    return this.#fleet?.clouds.find(({ provider }) => provider === machine.provider)?.cloud?.traits?.(machine) ?? {};
  }

  /** A FleetNode names its GPU's model, and only the catalog its maker. */
  #acceleratorOf({ provider, instanceType }: FleetNodeSpec): Offering['accelerator'] {
    const { offerings = [] } = this.#fleet?.clouds.find((cloud) => cloud.provider === provider)?.catalog ?? {};
    const find = () => offerings.find((offering) => offering.instanceType === instanceType)?.accelerator;
    return getOrCreate(this.#accelerators, `${provider}/${instanceType}`, find);
  }
}
