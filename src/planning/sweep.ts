import { soonest } from '../model/collections.js';
import { firstFew, plural, type Problem } from '../model/problem.js';

export interface Suspect {
  name: string;
  /** Since when it has been seen without a FleetNode. */
  strayedAt: number;
  createdAt: number;
  hasNode: boolean;
  /** Absent when its pool does not exist. `mayCollect` is false while the pool is paused or its cloud is in doubt. */
  pool?: { joinTimeoutMs: number; mayCollect: boolean };
}

export interface SweepPlan<S> {
  collect: S[];
  problem?: Problem;
  recheckAt?: number;
}

/** A machine has leaked when it has had its time to join, has no Node, and its pool has no use for it. */
export function planSweep<S extends Suspect>(
  suspects: readonly S[],
  { now, graceMs, cap }: { now: number; graceMs: number; cap: number },
): SweepPlan<S> {
  const names = (some: readonly S[]) => `${plural(some.length, 'machine')} (${firstFew(some.map(({ name }) => name))})`;
  const leaked = suspects.filter(({ pool, hasNode }) => pool && !hasNode);
  if (leaked.length > cap) {
    const message = `${names(leaked)} look leaked, which is more than the sweep's cap of ${cap}, so none is removed`;
    return { collect: [], problem: { reason: 'SweepHalted', message } };
  }

  const dueAt = ({ strayedAt, createdAt, pool }: S) =>
    Math.max(strayedAt + graceMs, createdAt + (pool?.joinTimeoutMs ?? Infinity));
  const about = (some: readonly S[], reason: string, what: string) =>
    some.length === 0 ? undefined : { reason, message: `${names(some)} ${what}` };
  const poolless = suspects.filter(({ pool }) => !pool);
  const unadopted = suspects.filter(({ hasNode, strayedAt }) => hasNode && strayedAt + graceMs <= now);
  const problem =
    about(
      poolless,
      'PoolNotFound',
      'of a pool that does not exist still run; re-create the pool to adopt them, or remove them in the cloud',
    ) ??
    about(leaked, 'LeakedMachines', 'have neither a FleetNode nor a Node, and will be removed') ??
    about(
      unadopted,
      'NotAdopted',
      'have a Node but no FleetNode: their pool is paused, or another machine has their name',
    );
  return {
    collect: leaked.filter((suspect) => suspect.pool?.mayCollect && dueAt(suspect) <= now),
    problem,
    recheckAt: soonest(now, leaked.map(dueAt)),
  };
}
