// A cluster in memory with a clock of its own. The real planners decide, and the rest is played here.
import type { FleetSpec } from '../../../src/crds/fleet.js';
import type { Autoscaling, NodePoolSpec } from '../../../src/crds/nodepool.js';
import { MINUTE, timestamp } from '../../../src/model/duration.js';
import * as kubernetes from '../../../src/model/kubernetes.js';
import type { Offering } from '../../../src/model/offering.js';
import { MIB } from '../../../src/model/quantity.js';
import { parseResources } from '../../../src/model/resources.js';
import type { Traits } from '../../../src/model/traits.js';
import { planGrowth, planSavings } from '../../../src/planning/autoscaling/plan.js';
import { scalingPolicyOf } from '../../../src/planning/autoscaling/policy.js';
import { Memory, type Round } from '../../../src/planning/autoscaling/round.js';
import { surveyOf } from '../../../src/planning/autoscaling/survey.js';
import type { Blueprint, Machine, ScalingPool, Snapshot } from '../../../src/planning/autoscaling/types.js';
import { totalUsage, type Usage } from '../../../src/planning/limits.js';
import { type Candidate, cheapestFirst } from '../../../src/planning/offering-choice.js';
import { policyOf } from '../../../src/planning/pool/policy.js';
import { NO_LOAD, type Order } from '../../../src/planning/pool/types.js';
import { fullness } from '../../../src/planning/scheduling/host.js';
import { finish } from '../../../src/planning/work.js';
import { doNotDisrupt } from '../../../src/planning/workloads.js';
import type { Json } from '../../support/raw-api.js';
import { candidateOf, euros, metadataOf, nodeObject, NOW } from '../fixtures.js';

export const type = (
  instanceType: string,
  cpu: number,
  memoryGiB: number,
  price: number,
  rest: Partial<Offering> = {},
) => candidateOf({ instanceType, cpu, memoryBytes: memoryGiB * 1024 * MIB, price: euros(price), ...rest });

export const SIZES = [type('small', 2, 4, 1), type('medium', 4, 8, 1.9), type('large', 16, 32, 7)];
export const inZones = (...zones: string[]) =>
  zones.flatMap((zone) => SIZES.map(({ offering }) => candidateOf({ ...offering, zone })));

export interface PoolSetting extends Omit<NodePoolSpec, 'fleet' | 'autoscaling'> {
  autoscaling?: Partial<Autoscaling>;
  profile?: FleetSpec['scalingProfile'];
  candidates?: Candidate[];
  traits?: (offering: Offering) => Traits;
  overrides?: Partial<ScalingPool>;
}

export class World {
  now = NOW;
  edition = '1';
  memory = new Memory();
  pods: kubernetes.Pod[] = [];
  machines: (Machine & { usage: Usage })[] = [];
  readonly daemonSets: kubernetes.DaemonSet[] = [];
  readonly claims = new Map<string, kubernetes.PersistentVolumeClaim>();
  readonly volumes = new Map<string, kubernetes.PersistentVolume>();
  readonly storageClasses = new Map<string, kubernetes.StorageClass>();
  readonly csiNodes = new Map<string, kubernetes.CsiNode>();
  readonly pools: Record<string, PoolSetting>;
  /** Every launch and removal so far. */
  readonly changes: string[] = [];
  #named = 0;

  constructor(web: PoolSetting = {}, others: Record<string, PoolSetting> = {}) {
    this.pools = { web, ...others };
  }

  get price(): number {
    return this.machines.reduce((sum, { price }) => sum + price, 0);
  }

  get types(): string[] {
    return this.machines.map(({ labels }) => String(labels['node.kubernetes.io/instance-type'])).sort();
  }

  get pending(): kubernetes.Pod[] {
    return this.pods.filter(({ spec }) => !spec.nodeName);
  }

  /** Adds replicas that the scheduler has turned down, or that run on `spec.nodeName`. */
  add(app: string, count: number, spec: object, metadata: object = {}): this {
    const owned = { namespace: 'shop', labels: { app }, ownerReferences: [{ kind: 'ReplicaSet', name: app }] };
    const model = kubernetes.pod.parse({
      metadata: metadataOf(app, { ...owned, creationTimestamp: timestamp(this.now), ...metadata }),
      spec,
      status: { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] },
    });
    for (let index = 0; index < count; index++) {
      const name = `${app}-${this.#named++}`;
      this.pods.push({ ...model, metadata: { ...model.metadata, name, uid: name } });
    }
    return this;
  }

  /** Deletes the newest replicas. */
  remove(app: string, count: number): void {
    const gone = this.pods.filter(({ metadata }) => metadata.labels.app === app).slice(-count);
    for (const { spec } of gone) this.memory.calm.notePod(spec.nodeName ?? '', false, this.now);
    this.pods = this.pods.filter((pod) => !gone.includes(pod));
  }

  addDaemonSet(name: string, spec: object): this {
    const metadata = metadataOf(name, { namespace: 'system' });
    this.daemonSets.push(kubernetes.daemonSet.parse({ metadata, spec: { template: { spec } } }));
    return this;
  }

  snapshot(): Snapshot {
    return {
      now: this.now,
      edition: this.edition,
      pods: this.pods,
      machines: this.machines,
      daemonSets: this.daemonSets,
      nodes: this.machines.flatMap(({ node }) => node ?? []),
      pools: Object.keys(this.pools).map((name) => this.#pool(name)),
      storage: {
        claim: (key) => this.claims.get(key),
        volume: (name) => this.volumes.get(name),
        storageClass: (name) => this.storageClasses.get(name),
      },
      csiNode: (name) => this.csiNodes.get(name),
      namespaceLabels: (name) => ({ 'kubernetes.io/metadata.name': name }),
    };
  }

  plan(): Round {
    const round = finish(planGrowth(this.snapshot(), this.memory));
    finish(planSavings(round));
    return round;
  }

  /** Plans, and launches what is ordered. */
  buy(): Round {
    const round = this.plan();
    for (const [pool, { orders }] of round.recommendations)
      for (const order of orders) this.launch(order.candidate, pool, order);
    return round;
  }

  launch(candidate: Candidate, pool = 'web', { boughtFor = {}, replaces = [] }: Partial<Order> = {}): Machine {
    const name = `${pool}-${this.#named++}`;
    const machine = {
      name,
      pool,
      boughtFor,
      replaces,
      labels: candidate.labels,
      usage: candidate.usage,
      price: candidate.usage.hourlyCost,
      blueprint: this.#blueprint(pool, candidate),
      createdAt: this.now - (this.now % 1000),
      joinTimeoutMs: policyOf(this.pools[pool], 0).joinTimeoutMs,
      node: undefined as kubernetes.Node | undefined,
      joinedAt: undefined,
      lost: false,
      retiring: undefined,
      drainingSince: undefined,
      deleted: false,
      inspect: () => {
        const pods = this.pods.filter(({ spec }) => spec.nodeName === name);
        return { ...NO_LOAD, doNotDisrupt: machine.node && doNotDisrupt(machine.node, pods) };
      },
    };
    this.machines.push(machine);
    this.changes.push(`launched ${name}`);
    return machine;
  }

  /** Gives every machine that has none a Ready Node, which differs from its blueprint as stated. */
  boot({ allocatable = {}, taints = [] }: Json = {}): void {
    for (const machine of this.machines.filter(({ node }) => !node)) {
      const { size, kubelet, traits, labels } = machine.blueprint;
      const { cpu = 0, memory = 0 } = parseResources(kubelet?.kubeReserved);
      const own = {
        cpu: `${size.cpu * 1000 - cpu}m`,
        memory: String(size.memoryBytes - memory - 100 * MIB),
        pods: String(kubelet?.maxPods ?? 110),
        'nvidia.com/gpu': String(size.gpus),
      };
      const stated = Object.entries({ ...labels, ...traits.volumes?.labels, 'kubernetes.io/hostname': machine.name });
      machine.joinedAt = this.now;
      machine.node = nodeObject({
        metadata: { name: machine.name, labels: Object.fromEntries(stated.filter(([, value]) => value)) },
        spec: { taints: [...machine.blueprint.taints, ...taints] },
        status: { capacity: { memory: String(size.memoryBytes) }, allocatable: { ...own, ...allocatable } },
      });
    }
  }

  /** Binds pods in their order, each to the emptiest node that takes it. */
  schedule(): void {
    if (this.pending.length === 0) return;
    const survey = finish(surveyOf({ ...this.snapshot(), machines: [] }, new Memory().allocatables));
    const { simulation, hosts } = survey;
    this.pods = this.pods.map((pod) => {
      if (pod.spec.nodeName || pod.spec.gated) return pod;
      const shape = survey.shapeOf(pod);
      const [best] = hosts
        .filter((host) => simulation.fits(shape, host))
        .sort((a, b) => fullness(a, shape) - fullness(b, shape));
      if (!best) return pod;
      simulation.put(shape, best, 1);
      this.memory.calm.notePod(best.name, true, this.now);
      return { ...pod, spec: { ...pod.spec, nodeName: best.name } };
    });
  }

  /** Each minute what is ordered boots, and one node of each pool goes. It plans only after a change or when asked to. */
  run(minutes: number): this {
    let dueAt = this.now;
    for (let minute = 0; minute < minutes; minute++, this.now += MINUTE) {
      if (this.now < dueAt) continue;
      const before = this.changes.length;
      this.schedule();
      const { recommendations, recheckAt = Infinity } = this.buy();
      for (const { releases } of recommendations.values()) {
        const [first] = releases;
        if (first) this.#retire(first[0], first[1].cause);
      }
      this.boot();
      this.schedule();
      dueAt = this.changes.length > before ? this.now : recheckAt;
    }
    return this;
  }

  #retire(name: string, retiring: Machine['retiring']): void {
    const machine = this.machines.find((each) => each.name === name) as Machine;
    Object.assign(machine, { retiring, drainingSince: this.now });
    if (this.plan().recommendations.get(machine.pool)?.recalls.has(name)) {
      Object.assign(machine, { retiring: undefined, drainingSince: undefined });
      this.changes.push(`recalled ${name}`);
      return;
    }
    this.machines = this.machines.filter((each) => each !== machine);
    this.pods = this.pods.map((pod) =>
      pod.spec.nodeName === name ? { ...pod, spec: { ...pod.spec, nodeName: undefined } } : pod,
    );
    this.changes.push(`removed ${name}`);
  }

  #pool(name: string): ScalingPool {
    const setting = this.pools[name];
    const { autoscaling, profile, candidates = SIZES, limits = {}, overrides } = setting;
    const own = this.machines.filter(({ pool }) => pool === name);
    return {
      name,
      fleet: 'prod',
      policy: { ...policyOf(setting, own.length), ...scalingPolicyOf({ max: 5000, ...autoscaling }, profile) },
      size: own.filter(({ drainingSince }) => drainingSince === undefined).length,
      candidates: candidates.toSorted(cheapestFirst),
      blueprintOf: (candidate) => this.#blueprint(name, candidate),
      usual: {},
      allowances: [{ owner: `NodePool ${name}`, limits, used: totalUsage(own.map(({ usage }) => usage)) }],
      closed: undefined,
      frozen: false,
      repackGate: undefined,
      ...overrides,
    };
  }

  #blueprint(pool: string, { offering, labels }: Candidate): Blueprint {
    const { template = {}, traits } = this.pools[pool];
    return {
      key: `${pool}/${offering.provider}/${offering.instanceType}`,
      size: offering,
      traits: traits?.(offering) ?? {},
      kubelet: template.kubelet,
      labels: { ...template.labels, ...labels, 'nodefleet.dev/pool': pool },
      taints: template.taints ?? [],
    };
  }
}

export const ordersOf = ({ recommendations }: Round) => [...recommendations.values()].flatMap(({ orders }) => orders);
export const releasesOf = ({ recommendations }: Round) =>
  [...recommendations.values()].flatMap(({ releases }) => [...releases.keys()]);
export const noticesOf = ({ notices }: Round) =>
  notices.filter(({ pods }) => pods.length > 0).map(({ reason, message }) => `${reason}: ${message}`);
