// The memory that keeps scale-down calm. A restart loses it, and every wait then starts again.
import { DAY, MINUTE } from '../../model/duration.js';
import type { Shape } from '../scheduling/shape.js';
import type { Machine, ScalingPool } from './types.js';

/** These are multiples of `scaleDown.after`. */
const REGRET_WITHIN = 3;
const PATIENCE = 6;
const PATIENCE_LASTS = 36;
/** Pods that need a new node this soon after they were evicted did not fit where the model had them. */
const BOUNCE_MS = MINUTE;
const BACK_OFF = 4;
/** Hourly billing ends a node in the last minutes that are paid for. */
const LAST_PAID_MS = 10 * MINUTE;
const TIME_TO_GO_MS = 2 * MINUTE;

interface NodeMemory {
  changedAt: number;
  unneededSince?: number;
  swaps: number;
  /** Its pool, while only that pool's patience keeps it from being swapped. */
  sparedBy?: ScalingPool;
}

interface PoolMemory {
  releasedAt: number;
  patientUntil: number;
  evicted: Map<string, number>;
  bounces: number;
  bouncedAt: number;
}

export class Calm {
  #nodes = new Map<string, NodeMemory>();
  readonly #pools = new Map<string, PoolMemory>();

  /** Forgets the machines that have gone. */
  update(machines: readonly Machine[], now: number): void {
    const joined = machines.filter(({ joinedAt }) => joinedAt !== undefined);
    this.#nodes = new Map(joined.map(({ name }) => [name, this.#nodes.get(name) ?? { changedAt: now, swaps: 0 }]));
  }

  /** A pod has arrived on the node or left it. */
  notePod(machine: string, arrived: boolean, now: number): void {
    const node = this.#nodes.get(machine);
    if (!node) return;
    node.changedAt = now;
    if (arrived && node.sparedBy) this.#stayPatient(node.sparedBy, now);
    if (arrived) node.sparedBy = undefined;
  }

  /** When a node that is not needed now may go, if that lasts. */
  unneeded(machine: Machine, pool: ScalingPool, now: number): number {
    const node = this.#nodes.get(machine.name);
    if (!node) return Infinity;
    node.unneededSince ??= now;
    return paidUntil(machine, pool, Math.max(now, node.unneededSince + this.#wait(pool, now)));
  }

  needed(machine: Machine, pool: ScalingPool, now: number): void {
    const node = this.#nodes.get(machine.name);
    if (node?.unneededSince === undefined) return;
    if (now >= node.unneededSince + pool.policy.afterMs) this.#stayPatient(pool, now);
    node.unneededSince = undefined;
  }

  /** When the node's pods will have been the same for long enough to swap it. Each swap that left it standing adds to that. */
  steadyAt(machine: Machine, pool: ScalingPool, now: number): number {
    const node = this.#nodes.get(machine.name);
    if (!node) return Infinity;
    const wait = node.swaps === 0 ? pool.policy.afterMs : backOff(pool, node.swaps);
    return paidUntil(machine, pool, Math.max(now, node.changedAt + wait));
  }

  /** When a steady node, for which a cheaper one has been found, may be swapped. */
  swapAt(machine: Machine, pool: ScalingPool, now: number): number {
    const node = this.#nodes.get(machine.name);
    if (!node) return Infinity;
    const dueAt = node.changedAt + this.#wait(pool, now);
    if (dueAt > now) node.sparedBy = pool;
    return dueAt;
  }

  noteSwap(machines: readonly Machine[], now: number): void {
    for (const { name } of machines) {
      const node = this.#nodes.get(name);
      if (node) Object.assign(node, { changedAt: now, swaps: node.swaps + 1 });
    }
  }

  noteRemoval(pool: ScalingPool, evicted: Iterable<Shape>, now: number): void {
    const memory = this.#pool(pool);
    memory.releasedAt = now;
    for (const [id, at] of memory.evicted) if (now > at + BOUNCE_MS) memory.evicted.delete(id);
    for (const { id } of evicted) memory.evicted.set(id, now);
  }

  /** A pool that needs a node back soon after it gave one up waits longer the next time. */
  noteGrowth(pool: ScalingPool, shapes: readonly Shape[], now: number): void {
    const memory = this.#pool(pool);
    if (now <= memory.releasedAt + REGRET_WITHIN * pool.policy.afterMs) this.#bePatient(pool, now);
    if (!shapes.some(({ id }) => now <= (memory.evicted.get(id) ?? -Infinity) + BOUNCE_MS)) return;
    memory.bounces = now > memory.bouncedAt + 2 * DAY ? 1 : memory.bounces + 1;
    memory.bouncedAt = now;
    memory.evicted.clear();
  }

  /** Until when no pod of the pool is evicted, because the last ones had to be bought a node again. */
  repackPausedUntil(pool: ScalingPool): number {
    const { bounces, bouncedAt } = this.#pool(pool);
    return bouncedAt + backOff(pool, bounces);
  }

  #wait(pool: ScalingPool, now: number): number {
    return pool.policy.afterMs * (now < this.#pool(pool).patientUntil ? PATIENCE : 1);
  }

  /** Only patience kept a node that was then needed, so the load still comes and goes. */
  #stayPatient(pool: ScalingPool, now: number): void {
    if (now < this.#pool(pool).patientUntil) this.#bePatient(pool, now);
  }

  #bePatient(pool: ScalingPool, now: number): void {
    this.#pool(pool).patientUntil = now + PATIENCE_LASTS * pool.policy.afterMs;
  }

  #pool({ name }: ScalingPool): PoolMemory {
    const never = -Infinity;
    const fresh = { releasedAt: never, patientUntil: never, evicted: new Map(), bounces: 0, bouncedAt: never };
    const memory = this.#pools.get(name) ?? fresh;
    this.#pools.set(name, memory);
    return memory;
  }
}

function backOff({ policy }: ScalingPool, failures: number): number {
  return Math.min(DAY, Math.max(policy.afterMs, BOUNCE_MS) * BACK_OFF ** failures);
}

/** Removing a node early in a paid period saves nothing. An `after` shorter than the last minutes asks for speed instead. */
function paidUntil({ blueprint, createdAt }: Machine, { policy }: ScalingPool, earliest: number): number {
  const period = blueprint.traits.billingPeriodMs;
  if (period === undefined || policy.afterMs < LAST_PAID_MS) return earliest;
  const left = period - ((earliest - createdAt) % period);
  if (left > LAST_PAID_MS) return earliest + left - LAST_PAID_MS;
  return left >= TIME_TO_GO_MS ? earliest : earliest + left + period - LAST_PAID_MS;
}
