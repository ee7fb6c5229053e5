import { EventEmitter } from 'node:events';
import { MINUTE, SECOND } from '../../model/duration.js';
import { rowKey, type CatalogRow } from './catalog.js';
import { covers, Faults, type Subject } from './faults.js';
import type { GroupWrite } from './group.js';
import type { HistoryEntry, KubeletState, Machine, MachineSpec, Occupancy } from './machine.js';
import type { ManagedCluster } from './managed-cluster.js';
import type { RateLimit } from './rate-limit.js';
import { LostResponse, Refusal } from './refusal.js';

export interface CloudOptions {
  catalog: readonly CatalogRow[];
  /** From launch to Ready. Default 0. */
  bootDelayMs?: number;
  unthrottled?: boolean;
}

export interface Call {
  access: 'read' | 'write';
  subject: Subject;
  authorized: boolean;
  rateLimit?: RateLimit | undefined;
}

export interface Page {
  machines: Machine[];
  total: number;
  more: boolean;
}

const LEAST_TIME_TO_FAIL_MS = 100;

/**
 * The truth behind every front. `machines`, `machine` and `history` tell it as it is;
 * `visible` and `page` tell it as the cloud's API would, faults included.
 */
export class SimulatedCloud extends EventEmitter<{ change: [Machine]; write: [Subject]; groupWrite: [GroupWrite] }> {
  readonly faults = new Faults();
  readonly history: HistoryEntry[] = [];
  readonly calls: Record<string, { reads: number; writes: number }> = {};
  /** By provider, for the clouds that have managed groups. */
  readonly clusters = new Map<string, ManagedCluster>();
  unthrottled: boolean;
  /** The sandbox sets these two from its control plane. */
  kubernetesVersion = '1.34.1';
  occupancy: (machine: Machine) => Occupancy = () => ({ pods: 0, cordoned: false });
  bootDelayMs: number;
  readonly #catalog: Map<string, CatalogRow>;
  readonly #machines = new Map<string, Machine>();
  readonly #timers = new Map<Machine, NodeJS.Timeout>();
  readonly #neverJoins = new WeakSet<Machine>();
  #lastNumber = 100_000;

  constructor({ catalog, bootDelayMs = 0, unthrottled = false }: CloudOptions) {
    super();
    this.#catalog = new Map(catalog.map((row) => [rowKey(row), row]));
    this.bootDelayMs = bootDelayMs;
    this.unthrottled = unthrottled;
  }

  /** A number that is never given twice, whatever the provider: the stuff of ids. */
  nextNumber(): number {
    return ++this.#lastNumber;
  }

  /** Retired types are included, since clouds go on listing them: see `isRetired`. */
  catalog(provider: string): CatalogRow[] {
    return [...this.#catalog.values()].filter((row) => row.cloud === provider);
  }

  isRetired(row: CatalogRow): boolean {
    return this.faults.find('retired-type', { ...row, provider: row.cloud }) !== undefined;
  }

  /** The machines that exist, oldest first. */
  machines(namePrefix = ''): Machine[] {
    return [...this.#machines.values()].filter(({ state, name }) => state !== 'removed' && name.startsWith(namePrefix));
  }

  /** Any machine that ever existed. */
  machine(id: string): Machine | undefined {
    return this.#machines.get(id);
  }

  /** Runs one API call: counts it, and applies credentials, rate limits and faults around it. */
  call<T>({ access, subject, authorized, rateLimit }: Call, act: () => T): T {
    (this.calls[subject.provider] ??= { reads: 0, writes: 0 })[`${access}s`]++;
    if (!authorized || this.faults.strike('revoked-token', subject)) throw new Refusal('unauthorized');
    const overLimit = !this.unthrottled && rateLimit?.take() === false;
    if (overLimit || this.faults.strike('throttle', subject)) throw new Refusal('throttled');
    if (access === 'read' && this.faults.strike('throttle-reads', subject)) throw new Refusal('throttled');
    if (this.faults.strike(`fail-${access}s`, subject)) throw new Refusal('unavailable');
    if (access === 'write') this.emit('write', subject);
    const result = act();
    if (access === 'write' && this.faults.strike('lose-response', subject)) throw new LostResponse();
    return result;
  }

  /** What a direct read can see. Under `read-lag` that leaves out new machines, and includes some `removed` ones. */
  visible(provider: string, where: (machine: Machine) => boolean = () => true): Machine[] {
    const candidates = [...this.#machines.values()].filter(
      (machine) => machine.provider === provider && where(machine),
    );
    const lag = this.faults.strike('read-lag', candidates);
    const seenUntil = Date.now() - (lag?.delayMs ?? 2 * SECOND);
    return candidates.filter((machine) =>
      lag && covers(lag, machine)
        ? machine.launchedAt <= seenUntil && (machine.removedAt ?? Infinity) > seenUntil
        : machine.state !== 'removed',
    );
  }

  /** One page of a list, as the list faults leave it. */
  page(provider: string, offset: number, size: number, where?: (machine: Machine) => boolean): Page {
    let all = this.visible(provider, where);
    const empty = this.faults.strike('empty-list', all);
    if (empty) all = all.filter((machine) => !covers(empty, machine));
    const partial = this.faults.strike('partial-list', all);
    let covered = 0;
    if (partial) all = all.filter((machine) => !covers(partial, machine) || covered++ % 2 === 1);

    const total = all.length;
    if (offset > 0 && this.faults.strike('fail-page', all)) throw new Refusal('unavailable');
    if (offset === 0 && total <= size && all.some((machine) => this.faults.find('fail-page', machine))) {
      // A short list is cut in two, so that there is a later page to fail.
      return { machines: all.slice(0, Math.floor(total / 2)), total, more: true };
    }
    return { machines: all.slice(offset, offset + size), total, more: offset + size < total };
  }

  /** The machine is `starting` on return, even with no boot delay. Names are the front's to keep unique. */
  launch(spec: MachineSpec): Machine {
    const offering = this.#catalog.get(rowKey({ ...spec, cloud: spec.provider }));
    if (!offering || this.faults.strike('retired-type', spec)) throw new Refusal('not-offered');
    if (this.faults.strike('quota', spec)) throw new Refusal('quota');
    if (this.faults.strike('sold-out', spec)) throw new Refusal('sold-out');

    const machine: Machine = { ...spec, offering, state: 'starting', kubelet: 'dead', launchedAt: Date.now() };
    this.#machines.set(machine.id, machine);
    this.history.push({ at: machine.launchedAt, event: 'launched', machine });

    if (this.faults.strike('accept-then-fail', spec)) {
      this.#after(machine, Math.max(this.bootDelayMs / 2, LEAST_TIME_TO_FAIL_MS), () => {
        machine.launchFailed = true;
        this.remove(machine.id);
      });
      return machine;
    }
    if (this.faults.strike('wrong-provider-id', spec)) machine.wrongProviderID = `${spec.providerID}0`;
    if (this.faults.strike('never-joins', spec)) {
      this.#neverJoins.add(machine);
      machine.joinProblem = 'a never-joins fault struck';
    }
    const slow = this.faults.strike('slow-boot', spec);
    this.#boot(machine, slow ? (slow.delayMs ?? MINUTE) : this.bootDelayMs);
    return machine;
  }

  stop(id: string): void {
    this.#interrupt(id, { state: 'stopped', kubelet: 'dead' });
  }

  /** Boots a stopped machine, or brings one back from the `unheard-of` state. */
  start(id: string): void {
    const machine = this.#existing(id);
    if (machine.state === 'unheard-of') this.#update(machine, { state: 'running' });
    if (machine.state !== 'stopped') return;
    this.#update(machine, { state: 'starting' });
    this.#boot(machine, this.bootDelayMs);
  }

  remove(id: string): void {
    const at = Date.now();
    const machine = this.#existing(id);
    const podsAtRemoval = this.occupancy(machine).pods;
    this.history.push({ at, event: 'removed', machine });
    this.#interrupt(id, { state: 'removed', kubelet: 'dead', removedAt: at, podsAtRemoval });
  }

  /** The machine goes on as before, while the cloud reports a state that no document lists. */
  enterUnheardOfState(id: string): void {
    this.#update(this.#existing(id), { state: 'unheard-of' });
  }

  setKubelet(id: string, kubelet: KubeletState): void {
    const { state } = this.#existing(id);
    if (state === 'starting' || state === 'stopped') throw new Error(`machine ${id} is ${state}, so it has no kubelet`);
    this.#interrupt(id, { kubelet });
  }

  close(): void {
    for (const cluster of this.clusters.values()) cluster.close();
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#timers.clear();
  }

  /** Half of the delay is spent starting, a quarter running without a Node, and a quarter NotReady. */
  #boot(machine: Machine, delayMs: number): void {
    this.#after(machine, delayMs / 2, () => {
      const joins = !this.#neverJoins.has(machine);
      const kubelet = joins && delayMs === 0 ? 'ready' : 'dead';
      this.#update(machine, { state: 'running', kubelet, ranAt: machine.ranAt ?? Date.now() });
      if (!joins || delayMs === 0) return;
      this.#after(machine, delayMs / 4, () => {
        this.#update(machine, { kubelet: 'not-ready' });
        this.#after(machine, delayMs / 4, () => this.#update(machine, { kubelet: 'ready' }));
      });
    });
  }

  #after(machine: Machine, delayMs: number, step: () => void): void {
    const run = () => {
      this.#timers.delete(machine);
      step();
    };
    this.#timers.set(machine, setTimeout(run, delayMs).unref());
  }

  #interrupt(id: string, change: Partial<Machine>): void {
    const machine = this.#existing(id);
    clearTimeout(this.#timers.get(machine));
    this.#timers.delete(machine);
    this.#update(machine, change);
  }

  #update(machine: Machine, change: Partial<Machine>): void {
    this.emit('change', Object.assign(machine, change));
  }

  #existing(id: string): Machine {
    const machine = this.#machines.get(id);
    if (!machine || machine.state === 'removed') throw new Error(`no machine has the id ${id}`);
    return machine;
  }
}
