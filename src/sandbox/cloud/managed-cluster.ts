import { byRanks } from '../../model/collections.js';
import { rowKey } from './catalog.js';
import type { Page, SimulatedCloud } from './cloud.js';
import type { Subject } from './faults.js';
import { GroupRefusal, type GroupHabits, type GroupSpec, type GroupWrite, type SimulatedGroup } from './group.js';
import type { Machine } from './machine.js';
import { Refusal } from './refusal.js';

const TICK_MS = 25;

/**
 * One cloud's managed cluster and its groups. A write changes the size at once, and the machines follow a moment later.
 * Nothing is ever drained. Machines are named `<group>-<number>`, so a fault's `namePrefix` covers a group and its own.
 */
export class ManagedCluster {
  /** Every accepted write, oldest first. */
  readonly writes: GroupWrite[] = [];
  readonly #cloud: SimulatedCloud;
  readonly #provider: string;
  readonly #habits: GroupHabits;
  readonly #groups = new Map<string, SimulatedGroup>();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(cloud: SimulatedCloud, provider: string, habits: GroupHabits) {
    this.#cloud = cloud;
    this.#provider = provider;
    this.#habits = habits;
    cloud.clusters.set(provider, this);
    cloud.on('change', ({ managed }) => managed && this.#groups.has(managed.groupId) && this.#tickSoon());
  }

  get state(): 'running' | 'busy' | 'stopped' {
    const has = (kind: 'busy-cluster' | 'stopped-cluster') =>
      this.#cloud.faults.find(kind, { provider: this.#provider });
    if (has('stopped-cluster')) return 'stopped';
    return has('busy-cluster') ? 'busy' : 'running';
  }

  /** The control plane's, such as 1.34.1. */
  get version(): string {
    return this.#cloud.kubernetesVersion;
  }

  groups(): SimulatedGroup[] {
    return [...this.#groups.values()];
  }

  group(idOrName: string): SimulatedGroup | undefined {
    return this.#groups.get(idOrName) ?? this.groups().find(({ name }) => name === idOrName);
  }

  /** What a call on the group is about, for narrowed faults. */
  subject({ name, type, region, zone, capacityType }: GroupSpec): Subject {
    return { provider: this.#provider, name, type, region, zone, capacityType };
  }

  /** One page of a group's machines, leaving ones included, as the list faults leave it. */
  page(group: SimulatedGroup, offset: number, size: number): Page {
    return this.#cloud.page(this.#provider, offset, size, ({ managed }) => managed?.groupId === group.id);
  }

  /** The group that the cluster came with. */
  addForeign(spec: GroupSpec): SimulatedGroup {
    return Object.assign(this.#add(spec), { foreign: true });
  }

  create(spec: GroupSpec): GroupWrite {
    this.#admit(undefined);
    if (this.group(spec.name)) throw new GroupRefusal('name-taken');
    const isFull = !this.#cloud.unthrottled && this.#groups.size >= this.#habits.maxGroups;
    if (isFull) throw new GroupRefusal('too-many-groups');
    this.#admitGrowth(spec, spec.size);
    const group = this.#add(spec);
    this.#addSlots(group, spec.size);
    return this.#accept('create', group, spec.request);
  }

  /** A lower size gives up empty slots first, and then machines of the cloud's choosing. */
  resize(group: SimulatedGroup, size: number, request: unknown): GroupWrite {
    this.#admit(group);
    if (size > group.size) {
      this.#admitGrowth(group, size);
      for (const slot of group.slots) slot.failure = undefined;
      this.#addSlots(group, size - group.size);
    } else {
      const victims = [...group.slots, ...this.#inOrderOfRemoval(group)].slice(0, group.size - size);
      this.#takeOut(group, new Set(victims.map(({ id }) => id)));
    }
    group.size = size;
    return this.#accept('resize', group, request);
  }

  /** Takes the ids of machines and of slots, and passes over those that the group does not have. */
  remove(group: SimulatedGroup, ids: readonly string[], request: unknown): GroupWrite {
    this.#admit(group);
    this.#takeOut(group, new Set(ids));
    return this.#accept('remove', group, request);
  }

  /** Applies to new machines. */
  update(group: SimulatedGroup, change: Partial<Pick<GroupSpec, 'labels' | 'taints' | 'tags'>>, request: unknown) {
    this.#admit(group);
    return this.#accept('update', Object.assign(group, change), request);
  }

  delete(group: SimulatedGroup, request: unknown): GroupWrite {
    this.#admit(group);
    this.#takeOut(group, new Set([...group.slots, ...group.machines].map(({ id }) => id)));
    return this.#accept('delete', group, request);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  #add(spec: GroupSpec): SimulatedGroup {
    const group = { ...spec, createdAt: Date.now(), revision: 0, machines: [], slots: [], leaving: [] };
    this.#groups.set(group.id, group);
    return group;
  }

  #admit(group: SimulatedGroup | undefined): void {
    if (this.state !== 'running') throw new GroupRefusal(`cluster-${this.state}`);
    const locking = { cluster: this.groups(), group: group ? [group] : [], nothing: [] }[this.#habits.locks];
    const deletion = group?.operation?.kind === 'delete' ? group.operation : undefined;
    const blocker = deletion ?? locking.find(({ operation }) => operation)?.operation;
    if (blocker) throw new GroupRefusal('locked', blocker);
  }

  /** Capacity is not checked here: a cloud finds that it is sold out only after it has accepted. */
  #admitGrowth(spec: GroupSpec, size: number): void {
    if (size > this.#habits.maxSize) throw new GroupRefusal('too-large');
    const wanted = rowKey({ ...spec, cloud: this.#provider });
    const row = this.#cloud.catalog(this.#provider).find((candidate) => rowKey(candidate) === wanted);
    if (!row || this.#cloud.faults.strike('retired-type', this.subject(spec))) throw new Refusal('not-offered');
    if (this.#cloud.faults.strike('quota', this.subject(spec))) throw new Refusal('quota');
  }

  #addSlots(group: SimulatedGroup, count: number): void {
    for (let added = 0; added < count; added++)
      group.slots.push({ id: this.#habits.machineId(group, this.#cloud.nextNumber()) });
  }

  #takeOut(group: SimulatedGroup, ids: ReadonlySet<string>): void {
    group.leaving.push(...group.machines.filter(({ id }) => ids.has(id)));
    group.machines = group.machines.filter(({ id }) => !ids.has(id));
    group.slots = group.slots.filter(({ id }) => !ids.has(id));
    group.size = group.machines.length + group.slots.length;
  }

  #inOrderOfRemoval(group: SimulatedGroup): Machine[] {
    const contrary = this.#cloud.faults.strike('own-victim', this.subject(group)) !== undefined;
    return group.machines.toSorted(
      byRanks(
        (machine) => this.#cloud.occupancy(machine).pods > 0,
        (machine) => this.#cloud.occupancy(machine).cordoned === contrary,
        ({ launchedAt }) => -launchedAt,
      ),
    );
  }

  #accept(kind: GroupWrite['kind'], group: SimulatedGroup, request: unknown): GroupWrite {
    const write = { id: this.#cloud.nextNumber(), kind, group, size: group.size, request, startedAt: Date.now() };
    if (group.operation) group.operation.endedAt = write.startedAt;
    group.operation = write;
    group.revision++;
    this.writes.push(write);
    this.#cloud.emit('groupWrite', write);
    this.#tickSoon();
    return write;
  }

  #tickSoon(): void {
    if (this.#closed) return;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      for (const group of this.groups()) if (!this.#advance(group)) this.#tickSoon();
    }, TICK_MS).unref();
  }

  /** Returns whether the group is at rest. */
  #advance(group: SimulatedGroup): boolean {
    for (const { id, state } of group.leaving.splice(0)) if (state !== 'removed') this.#cloud.remove(id);
    for (const { id, launchFailed } of group.machines.filter(({ state }) => state === 'removed')) {
      if (launchFailed) group.slots.push({ id, failure: new Refusal('sold-out') });
      else if (this.#habits.refills) this.#addSlots(group, 1);
      else group.size--;
    }
    group.machines = group.machines.filter(({ state }) => state !== 'removed');

    const open = group.slots.filter(({ failure }) => !failure);
    const isStuck = open.length > 0 && this.#cloud.faults.find('stuck-group', this.subject(group)) !== undefined;
    for (const slot of isStuck ? open.slice(0, -1) : open) {
      try {
        group.machines.push(this.#launch(group, slot.id));
        group.slots.splice(group.slots.indexOf(slot), 1);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        slot.failure = error;
      }
    }
    if (isStuck || group.machines.some(({ state }) => state === 'starting')) return false;

    const { operation } = group;
    group.operation = undefined;
    if (operation) Object.assign(operation, { endedAt: Date.now(), failure: group.slots[0]?.failure });
    if (operation?.kind === 'delete') this.#groups.delete(group.id);
    return true;
  }

  #launch(group: SimulatedGroup, id: string): Machine {
    const { type, region, zone, capacityType, tags, diskGiB, version, request, maxPods = 110 } = group;
    const node = this.#habits.node(group, id);
    const kubelet = {
      nodeName: node.name,
      labels: { ...group.labels, ...node.labels },
      taints: [...group.taints, ...(group.startupTaints ?? []), ...(node.taints ?? [])],
      version,
      maxPods,
      reserved: [],
      externalCloudProvider: true,
    };
    return this.#cloud.launch({
      provider: this.#provider,
      id,
      name: `${group.name}-${this.#cloud.nextNumber()}`,
      type,
      region,
      zone,
      capacityType,
      providerID: node.providerID,
      image: 'managed',
      tags,
      userData: '',
      managed: { groupId: group.id, kubelet },
      diskGiB,
      request,
    });
  }
}
