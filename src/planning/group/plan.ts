import { byRanks } from '../../model/collections.js';
import type { Problem } from '../../model/problem.js';
import { ProviderError } from '../../model/provider-error.js';
import { spell } from './identity.js';
import { exposed, isInDoubt, lockOn, type Tally, tally, WRONG_NODE_REMOVED } from './roster.js';
import type { Family, FamilyPlan, Step } from './types.js';

const sum = (tallies: readonly Tally[]) => tallies.reduce((total, { slots }) => total + slots, 0);

/**
 * The next step for a family of groups. Sizes follow from the FleetNodes, so a repeat or a restart asks for the same.
 * A size is lowered only against evidence: a member that is drained, or an empty slot that nobody wants.
 */
export function planFamily(family: Family): FamilyPlan {
  const plan: FamilyPlan = {
    bindings: bind(family),
    steps: [],
    unplaced: [],
    failed: [],
    released: [],
    blocked: new Map(),
  };
  if (plan.bindings.length > 0 || family.rosters.some(isInDoubt)) return plan;

  const tallies = family.rosters.map((roster) => tally(roster, family.rules));
  const held = shareSlots(family, tallies, plan);
  const claims = family.waiting.length + family.withdrawn.length;
  const ownerless = family.mayHideMembers ? 0 : Math.max(0, sum(tallies) - claims);
  for (const each of tallies) {
    const lock = lockOn(each);
    if (lock) plan.blocked.set(each.group.name, lock);
  }
  const writable = tallies.filter(({ group }) => !plan.blocked.has(group.name));
  plan.steps = [
    ...writable.flatMap((each) => cancellation(each, held + (each.stuck ? ownerless : 0)) ?? []),
    ...writable.flatMap((each) => update(each, family) ?? []),
    ...growth(family, tallies, plan.unplaced.length),
  ];
  for (const each of writable) {
    const step = removal(each, family);
    if (step && 'reason' in step) plan.blocked.set(each.group.name, step);
    else if (step) plan.steps.push(step);
  }
  return plan;
}

/** A member whose Node names a FleetNode goes to that one or to none; without one, the pool adopts it. */
function bind({ rosters, waiting, withdrawn }: Family): FamilyPlan['bindings'] {
  const free = rosters.flatMap(({ group, members, seats }) => {
    const seated = new Set(seats.map(({ id }) => id));
    return members
      .filter(({ id, state }) => state !== 'deleting' && !seated.has(id))
      .map((member) => ({ ...member, group: group.name }));
  });
  const unbound = new Set([...waiting, ...withdrawn]);
  const namesakes = free.flatMap(({ id, group, owner = '' }) =>
    unbound.delete(owner) ? [{ fleetNode: owner, group, id }] : [],
  );
  const nameless = free
    .filter(({ owner }) => owner === undefined)
    .sort(
      byRanks(
        ({ state }) => state === 'failed',
        ({ state }) => state !== 'running',
      ),
    );
  const rest = [...unbound].flatMap((fleetNode, index) => {
    const member = nameless[index];
    return member ? [{ fleetNode, group: member.group, id: member.id }] : [];
  });
  return [...namesakes, ...rest];
}

/** Slots that will not be filled soon belong to the FleetNodes that gave up on them. Returns how many those hold. */
function shareSlots({ waiting, withdrawn }: Family, tallies: readonly Tally[], plan: FamilyPlan): number {
  const failed = tallies.filter(({ group, slots }) => group.state === 'failed' && slots > 0);
  const hopeless = tallies.filter((each) => each.stuck || failed.includes(each));
  const abandoned = Math.min(withdrawn.length, sum(hopeless));
  const held = Math.max(abandoned, Math.min(withdrawn.length, sum(tallies) - waiting.length));
  plan.released = withdrawn.slice(held);

  const placed = waiting.slice(0, sum(tallies) - held);
  plan.unplaced = waiting.slice(placed.length);
  const doomed = Math.max(0, placed.length - (sum(tallies) - Math.max(held, sum(failed))));
  const group = failed[0]?.group;
  if (group && doomed > 0) {
    const failure =
      group.failure ?? new ProviderError(group.message ?? `group ${group.name} failed`, { kind: 'unavailable' });
    plan.failed = placed.slice(-doomed).map((fleetNode) => ({ fleetNode, failure }));
  }
  return held;
}

/** While the cloud may still fill a slot, a lower size could take a working machine in its place. */
function cancellation({ group, slots, stuck }: Tally, unwanted: number): Step | undefined {
  const size = group.size - Math.min(slots, unwanted);
  const isHopeless = group.state === 'failed' || (stuck && (group.state === 'ready' || size === 0));
  if (size === group.size || !isHopeless) return undefined;
  if (size >= (group.minSize ?? 0)) return { kind: 'cancel', group, size };
  return size === 0 ? { kind: 'delete', group, members: [] } : undefined;
}

function update({ group }: Tally, { settings, rules: { updates } }: Family): Step | undefined {
  if (!settings || group.size === 0 || spell(group, updates) === spell(settings, updates)) return undefined;
  const source = (setting: (typeof updates)[number]) => (updates.includes(setting) ? settings : group);
  return { kind: 'update', group, settings: { labels: source('labels').labels, taints: source('taints').taints } };
}

/**
 * A group that is locked for long is passed over for a new one. So is one that has yet to shrink by count, since a new
 * node has no pods, and could be taken in place of the one that it replaces.
 */
function growth({ rules }: Family, tallies: readonly Tally[], wanted: number): Step[] {
  if (wanted === 0) return [];
  // A size that was read too early must not turn a growth into a shrink.
  const sizeOf = ({ group, staying }: Tally) => Math.max(group.size, staying);
  const open = tallies.filter((each) => {
    const isClosed = each.group.state === 'deleting' || (lockOn(each) && (each.stuck || !each.group.operation));
    return !isClosed && !each.shrinksByCount && sizeOf(each) < rules.maxSize;
  });
  if (open.length === 0) return [{ kind: 'create', count: Math.min(wanted, rules.maxSize) }];
  const target = open.find((each) => !lockOn(each) && (rules.removal === 'by-id' || each.surplus === 0));
  if (!target) return [];
  const from = sizeOf(target);
  return [{ kind: 'grow', group: target.group, from, count: Math.min(wanted, rules.maxSize - from) }];
}

function removal(each: Tally, { rules, waiting }: Family): Step | Problem | undefined {
  const { group, members, live, drained, slots, surplus, mustKeep } = each;
  if (group.size === 0 && members.length === 0)
    return waiting.length === 0 ? { kind: 'delete', group, members: [] } : undefined;
  if (drained.length === 0) return undefined;

  const left = group.size - drained.length;
  if (mustKeep && drained.length === live.length) return { reason: 'LastGroup', message: mustKeep };
  if (left < (group.minSize ?? 0) && drained.length === live.length && slots === 0)
    return { kind: 'delete', group, members: drained };
  if (rules.removal === 'by-id') return { kind: 'remove', group, members: drained };

  if (each.missed) {
    const message = `group ${group.name} lost another node than the drained one, and shrinks again once that is replaced`;
    return { reason: WRONG_NODE_REMOVED, message };
  }
  // Until the members match the size, a lower size would not mean what it says.
  if (slots > 0 || surplus > 0) return undefined;
  if (each.seats.some((seat) => !seat.gone && seat.stage !== 'drained' && seat.emptying)) return undefined;
  // The cloud takes any node that has no pods, so the size is lowered only if each of those may go.
  const others = each.seats.filter((seat) => !seat.gone && seat.stage !== 'drained' && seat.idle);
  const shield = others.map((seat) => seat.shield).find(Boolean);
  if (shield) return exposed(group.name, shield);
  // To wait for an empty node that is staying would be to wait for ever, so only one at a time is put at risk.
  const isSure = others.every(({ stage }) => stage !== 'staying');
  return { kind: 'remove', group, members: isSure ? drained : drained.slice(0, 1) };
}
