// A sandbox, the parties that act in it, and the record of what they did.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Fault } from '../src/sandbox/cloud/faults.js';
import type { Machine } from '../src/sandbox/cloud/machine.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { OPERATOR_USER } from '../test/support/audit.js';
import { rawApi } from '../test/support/raw-api.js';
import { type Evidence, type Life, parseAuditLog } from './checker/evidence.js';
import type { Snapshot } from './checker/settled.js';
import type { ChaosCloud } from './clouds.js';
import { type Api, Git } from './git.js';
import { Operators } from './operators.js';

/** A machine that goes this soon after a restore may not have been adopted yet. */
const RESTORE_MS = 60_000;

export interface Act {
  at: number;
  kind: string;
  what: string;
  /** Set on a fault. One that met no call or no machine has not struck. */
  struck?: () => boolean;
}

export class World {
  readonly sandbox: Sandbox;
  readonly clouds: readonly ChaosCloud[];
  readonly api: Api;
  readonly git: Git;
  readonly operators: Operators;
  readonly acts: Act[] = [];
  /** The ids of machines and groups that are someone else's, and of machines that a fault removed. */
  readonly foreign = new Set<string>();
  readonly lost = new Set<string>();
  /** The faults that doom two pools. They outlast the storm. */
  readonly lasting: Fault[] = [];
  readonly record: Omit<Evidence, 'writes' | 'lives' | 'foreignGroupWrites'> = {
    cloudWrites: [],
    stormAt: Infinity,
    restores: [],
    credentials: [],
    outputs: {},
  };
  /** No operator can act, because of a fault. */
  inOutage = false;
  readonly #states = new Map<Machine, Life['states']>();
  readonly #orderedAt = new Map<string, number>();
  readonly #undone: Promise<unknown>[] = [];

  constructor(sandbox: Sandbox, clouds: readonly ChaosCloud[], leaseSeconds: number) {
    this.sandbox = sandbox;
    this.clouds = clouds;
    this.api = rawApi(() => sandbox.controlPlane.client('admin'));
    this.git = new Git(this.api);
    this.operators = new Operators(sandbox, leaseSeconds);
    sandbox.cloud.on('write', ({ provider }) => this.record.cloudWrites.push({ at: Date.now(), provider }));
    sandbox.cloud.on('change', (machine) => {
      const { state, kubelet } = machine;
      this.#states.set(machine, [...(this.#states.get(machine) ?? []), { at: Date.now(), state, kubelet }]);
    });
    sandbox.cloud.on('groupWrite', ({ group, startedAt }) => {
      for (const { id } of group.slots) if (!this.#orderedAt.has(id)) this.#orderedAt.set(id, startedAt);
    });
    void this.git.run(sandbox.ended);
    void this.operators.run(sandbox.ended);
  }

  note(kind: string, what: string, struck?: Act['struck']): void {
    this.acts.push({ at: Date.now(), kind, what, struck });
  }

  /** Undoes a fault or an edit after a while. */
  later(delayMs: number, undo: () => unknown): void {
    this.#undone.push(sleep(delayMs).then(undo));
  }

  async allUndone(): Promise<void> {
    await Promise.all(this.#undone);
  }

  machinesOf(pool: string): Machine[] {
    return this.sandbox.cloud
      .machines()
      .filter(({ id, tags }) => tags['nodefleet-pool'] === pool && !this.foreign.has(id));
  }

  lives(): Life[] {
    return this.sandbox.cloud.history.flatMap(({ event, machine }) =>
      event === 'launched' ? [this.#lifeOf(machine)] : [],
    );
  }

  evidence(): Evidence {
    const { cloud, paths } = this.sandbox;
    const logs = this.operators.all.map((operator) => [`the log of ${operator.name}`, operator.log()]);
    return {
      ...this.record,
      outputs: { ...this.record.outputs, ...Object.fromEntries(logs) },
      writes: parseAuditLog(readFileSync(paths.auditLog, 'utf8'), OPERATOR_USER),
      lives: this.lives(),
      foreignGroupWrites: [...cloud.clusters.values()]
        .flatMap(({ writes }) => writes.filter(({ group }) => group.foreign))
        .map(({ startedAt, group }) => ({ at: startedAt, group: group.name })),
    };
  }

  async snapshot(): Promise<Snapshot> {
    const [fleets, pools, fleetNodes, nodes, pods, joinTokens] = await Promise.all([
      ...['Fleet', 'NodePool', 'FleetNode', 'Node', 'Pod'].map((kind) => this.api.list(kind)),
      this.api.list('Secret', { namespace: 'kube-system', fieldSelector: 'type=bootstrap.kubernetes.io/token' }),
    ]);
    const groups = [...this.sandbox.cloud.clusters.values()].flatMap((cluster) => cluster.groups());
    const wentUnseen = ({ group, removedAt = Infinity }: Life) =>
      group && this.record.restores.some((at) => removedAt < at + RESTORE_MS);
    const leftToTheCloud = new Set(
      this.lives()
        .filter(wentUnseen)
        .map(({ nodeName }) => nodeName),
    );
    return {
      wanted: this.git
        .list('NodePool')
        .map((manifest) => ({ manifest, revisedAt: this.git.revisedAt(manifest.metadata.name) })),
      machines: this.lives().filter(({ removedAt, foreign }) => removedAt === undefined && !foreign),
      groups: groups
        .filter(({ foreign }) => !foreign)
        .map(({ name, size, tags }) => ({ name, size, pool: tags['nodefleet-pool'] })),
      fleets,
      pools,
      fleetNodes,
      // A real managed cluster deletes the Node of a machine that has gone, and the simulated one does not.
      nodes: nodes.filter(({ metadata }) => !leftToTheCloud.has(metadata.name)),
      pods,
      joinTokens,
    };
  }

  #lifeOf(machine: Machine): Life {
    const { id, provider, tags, managed, offering, userData, launchedAt, removedAt } = machine;
    return {
      id,
      provider,
      nodeName: nodeNameOf(machine),
      fleet: tags['nodefleet-fleet'],
      pool: tags['nodefleet-pool'],
      group: managed?.groupId,
      size: { nodes: 1, cpu: offering.cpu, hourlyCost: offering.hourlyPrice },
      userData,
      orderedAt: this.#orderedAt.get(id),
      launchedAt,
      states: this.#states.get(machine) ?? [],
      removedAt,
      lost: machine.launchFailed ?? this.lost.has(id),
      foreign: this.foreign.has(id),
      cloudChooses: this.clouds.find(({ name }) => name === provider)?.groups === 'by-count',
    };
  }
}

export const nodeNameOf = ({ managed, name }: Machine) => managed?.kubelet.nodeName ?? name;
