// Chooses the nodes that are not needed: the empty ones and, under `aggressive`, those whose pods fit elsewhere.
import { byRanks, groupBy } from '../../model/collections.js';
import { MOST_CHANGES_PER_PLAN } from '../pool/launches.js';
import { Spread } from '../pool/spread.js';
import { isSaving, swapLasts } from '../pool/types.js';
import { fullness, holdsUnplannable, type Host } from '../scheduling/host.js';
import type { Work } from '../work.js';
import { barePod, needsEviction } from '../workloads.js';
import type { Round } from './round.js';
import type { Member } from './survey.js';
import type { ScalingPool } from './types.js';

/** Trying a node takes time in proportion to the cluster, so only a pool's emptiest are tried. */
const MOST_TRIED = 50;

export const isEmpty = ({ pods }: Member) => !pods.some(needsEviction);

/** Whether the operator may choose to remove the node at all. */
export function isRemovable({ machine, pods, host }: Member, { policy }: ScalingPool): boolean {
  if (holdsUnplannable(host)) return false;
  const { doNotDisrupt, localVolume, barrier } = machine.inspect();
  return !(doNotDisrupt ?? barrier ?? barePod(pods)) && !(localVolume && policy.keepLocalVolumes);
}

/** Whether the pool's pods may be moved to save money now. A rollout or a repair comes first. */
export function mayRepack(round: Round, pool: ScalingPool, members: readonly Member[]): boolean {
  const pausedUntil = round.memory.calm.repackPausedUntil(pool);
  round.recheck(pausedUntil);
  const changing = members.some(({ machine }) => machine.retiring !== undefined && !isSaving(machine.retiring));
  return pool.policy.aggressive && !pool.repackGate && !changing && round.survey.now >= pausedUntil;
}

/** Returns the hosts that are not needed, whether or not their time has come, and those that will take their pods. */
export function* scaleDown(round: Round): Work<Set<Host>> {
  const { members, hosts, now } = round.survey;
  const { predecessors, successors } = replacementsUnderWay(round);
  const unreliable = new Set(
    members
      .filter(
        (member) =>
          member.starting ||
          predecessors.has(member) ||
          (member.machine.retiring && !isSaving(member.machine.retiring)),
      )
      .map(({ host }) => host),
  );
  const receivers = hosts.filter((host) => host.open && !unreliable.has(host));

  const unneeded = new Set<Member>();
  const involved = new Set<Host>();
  for (const [pool, own] of groupBy(members, (member) => member.pool)) {
    if (!pool || pool.frozen) continue;
    const standing = own.filter(
      ({ machine, starting }) =>
        !starting && machine.joinedAt !== undefined && machine.drainingSince === undefined && !machine.deleted,
    );
    const candidates = standing.filter(
      (member) => !round.expecting.has(member.host) && !round.spares.has(member) && !successors.has(member),
    );
    const repack = mayRepack(round, pool, own);
    let surplus = pool.size - pool.policy.min;
    for (const member of inOrder(candidates, pool, own, { repack, predecessors })) {
      if (surplus <= 0) break;
      const takers = round.expecting.has(member.host) ? undefined : yield* round.vacate(member.host, receivers);
      if (!takers) continue;
      const swapped = predecessors.get(member) === true;
      const held = !swapped && member.machine.inspect().budget !== undefined;
      release(round, member, pool, { swapped, held });
      unneeded.add(member);
      // A PodDisruptionBudget may hold the pods for good, so no other node waits for them.
      for (const host of [member.host, ...(held ? [] : takers)]) involved.add(host);
      surplus -= 1;
    }
    for (const member of own) if (!unneeded.has(member)) round.memory.calm.needed(member.machine, pool, now);
  }
  return involved;
}

/** Each node that has been bought a replacement, with whether all of that has started, and the replacements. */
function replacementsUnderWay(round: Round) {
  const { members, now } = round.survey;
  const byName = new Map(members.map((member) => [member.machine.name, member]));
  const predecessors = new Map<Member, boolean>();
  const successors = new Set<Member>();
  for (const member of members) {
    const { replaces, createdAt, joinTimeoutMs } = member.machine;
    const endsAt = createdAt + swapLasts(joinTimeoutMs);
    for (const old of replaces.flatMap((name) => byName.get(name) ?? [])) {
      const rollsOut = old.machine.retiring !== undefined && !isSaving(old.machine.retiring);
      if (!rollsOut && now >= endsAt) continue;
      successors.add(member);
      round.recheck(endsAt);
      if (!rollsOut) predecessors.set(old, (predecessors.get(old) ?? true) && !member.starting);
    }
  }
  return { predecessors, successors };
}

/** Swapped nodes first, then the empty, then the emptiest; dearest first among equals, and evenly over `spread`. */
function inOrder(
  candidates: readonly Member[],
  { policy }: ScalingPool,
  own: readonly Member[],
  { repack, predecessors }: { repack: boolean; predecessors: ReadonlyMap<Member, boolean> },
): Member[] {
  const ranked = candidates
    .map((member) => ({ member, empty: isEmpty(member), level: fullness(member.host), crowding: 0 }))
    .filter(({ member, empty }) => empty || (repack && predecessors.get(member) !== false))
    .sort(
      byRanks(
        ({ member }) => !isSaving(member.machine.retiring),
        ({ empty, level }) => (empty ? 0 : level),
        ({ member }) => -member.machine.price,
        ({ member }) => member.machine.name,
      ),
    );
  const spread = new Spread(
    policy.spread,
    own.filter(({ machine }) => machine.drainingSince === undefined).map(({ machine }) => machine),
  );
  for (const entry of ranked) {
    entry.crowding = spread.crowding(entry.member.machine.labels);
    spread.add(entry.member.machine.labels, -1);
  }
  ranked.sort(
    byRanks(
      ({ member }) => !predecessors.has(member),
      ({ empty }) => !empty,
      ({ crowding }) => -crowding,
    ),
  );

  const chosen: Member[] = [];
  let tried = 0;
  for (const { member, empty } of ranked) {
    if (!empty && tried >= MOST_TRIED) break;
    if (!member.pool || !isRemovable(member, member.pool)) continue;
    chosen.push(member);
    tried += Number(!empty);
  }
  return chosen;
}

/** Recommends the removal of a node once it has been unneeded for long enough. */
function release(
  round: Round,
  member: Member,
  pool: ScalingPool,
  { swapped, held }: { swapped: boolean; held: boolean },
): void {
  const { machine } = member;
  const { now } = round.survey;
  const dueAt = swapped ? now : round.memory.calm.unneeded(machine, pool, now);
  round.recheck(dueAt);
  const { releases } = round.recommendationFor(pool);
  if (dueAt > now || held || releases.size >= MOST_CHANGES_PER_PLAN) return;
  const detail = swapped ? 'a cheaper node has taken its place' : 'its pods fit on other nodes';
  releases.set(
    machine.name,
    isEmpty(member) ? { cause: 'Empty', detail: 'no pod needs it' } : { cause: 'Repacked', detail },
  );
}
