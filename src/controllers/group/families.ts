// Gathers all that the planner needs to know of a Fleet's groups, in a single tick.
import type { ProviderName } from '../../crds/clouds/index.js';
import type { FleetNode } from '../../crds/fleetnode.js';
import { byRanks, groupBy } from '../../model/collections.js';
import type { Group } from '../../model/group.js';
import type { Instance } from '../../model/instance.js';
import { markOf, replacedBy } from '../../model/marks.js';
import type { Problem } from '../../model/problem.js';
import { TAGS, tagValue } from '../../model/tags.js';
import { familyOf, nodeSettings } from '../../planning/group/identity.js';
import type { Family, Roster, Seat } from '../../planning/group/types.js';
import { mergeTaints } from '../../planning/node-shape.js';
import type { Account } from '../../state/account.js';
import { isLeaving } from '../../state/cluster.js';
import type { Context } from '../../state/controller.js';
import type { ManagedGroups } from '../../state/groups/managed-groups.js';
import { formerOwner, isEmptying, isIdle, isUnbound, mustKeep, shieldOf } from '../../state/groups/membership.js';
import { unclaimedNodes } from '../../state/pool-view.js';

/** One Fleet's part of one managed cluster. */
export interface Site {
  context: Context;
  provider: ProviderName;
  fleet: string;
  account: Account;
  groups: ManagedGroups;
  /** Why nothing may be bought. */
  problem: Problem | undefined;
}

export interface FamilyView extends Family {
  key: string;
  /** Undefined when only its groups' tags tell of it. */
  pool: string | undefined;
  /** The newest FleetNode that waits, whose settings a new group takes. */
  model: FleetNode | undefined;
}

export function viewFamilies(site: Site, now: number): FamilyView[] {
  const { context, provider, fleet, groups } = site;
  const { cluster } = context;
  const unbound = cluster.fleetNodes
    .byIndex('fleet', fleet)
    .filter((each) => each.spec.provider === provider && isUnbound(each) && !markOf(each, 'orphan'))
    .filter(({ metadata }) => !groups.notes.verdict(metadata.name).released)
    .sort(byRanks(({ metadata }) => `${metadata.creationTimestamp} ${metadata.name}`));
  const claims = groupBy(unbound, ({ spec }) => familyOf(spec, groups.rules));
  const ours = groups.all().filter((group) => groups.isOurs(group) && group.tags[TAGS.fleet] === tagValue(fleet));
  const kin = groupBy(ours, ({ tags, name }) => tags[TAGS.family] ?? name);
  const members = groups.membersByGroup();
  const isWithdrawn = (each: FleetNode) =>
    isLeaving(each) ||
    (markOf(each, 'launchFailure') ?? groups.notes.verdict(each.metadata.name).failure) !== undefined;
  const namesOf = (fleetNodes: FleetNode[]) => fleetNodes.map(({ metadata }) => metadata.name);

  return [...new Set([...claims.keys(), ...kin.keys()])].map((key) => {
    const [fleetNodes = [], own = []] = [claims.get(key), kin.get(key)];
    const waiting = fleetNodes.filter((each) => !isWithdrawn(each));
    const replaced = new Set(waiting.flatMap((each) => replacedBy(markOf(each, 'replaces'))));
    const poolTag = own[0]?.tags[TAGS.pool] ?? tagValue(fleetNodes[0]?.spec.pool ?? '');
    const pool = cluster.pools.byIndex('fleet', fleet).find(({ metadata }) => tagValue(metadata.name) === poolTag);
    const fleetSpec = cluster.fleets.get(fleet)?.spec;
    const { labels, taints } = pool?.spec.template ?? {};
    return {
      key,
      pool: fleetNodes[0]?.spec.pool ?? pool?.metadata.name,
      model: waiting.at(-1),
      rules: groups.rules,
      rosters: own.map((group) => rosterOf(site, group, members.get(group.name) ?? [], replaced, now)),
      waiting: namesOf(waiting),
      withdrawn: namesOf(fleetNodes.filter(isWithdrawn)),
      mayHideMembers: !pool || unclaimedNodes(context, pool).length > 0,
      settings: pool && fleetSpec && nodeSettings(labels, mergeTaints(fleetSpec.taints, taints)),
    };
  });
}

function rosterOf(
  site: Site,
  group: Group,
  members: readonly Instance[],
  replaced: ReadonlySet<string>,
  now: number,
): Roster {
  const { cluster, settings } = site.context;
  const seats = cluster.fleetNodes
    .byIndex('group', group.name)
    .map((fleetNode) => seatOf(site, fleetNode, replaced, now));
  const seated = new Set(seats.map(({ id }) => id));
  return {
    group,
    members: members.map((member) =>
      seated.has(member.id) ? member : { ...member, owner: formerOwner(cluster, member) },
    ),
    seats,
    stuck: now >= (site.groups.troubledSince(group.name) ?? Infinity) + settings.launchGrace,
    mustKeep: mustKeep(site.context, site.groups, group),
  };
}

function seatOf(
  { context: { cluster }, account, groups }: Site,
  fleetNode: FleetNode,
  replaced: ReadonlySet<string>,
  now: number,
): Seat {
  const { name, deletionTimestamp } = fleetNode.metadata;
  const id = markOf(fleetNode, 'instanceId') ?? '';
  // A node that retires only because it is missing was meant to stay.
  const kept = (markOf(fleetNode, 'retiring') ?? 'Missing') === 'Missing' ? 'staying' : 'retiring';
  const isGoing = deletionTimestamp !== undefined && markOf(fleetNode, 'drainSince') && !markOf(fleetNode, 'orphan');
  return {
    id,
    gone: account.inventory.get(id) === 'gone',
    stage: isGoing ? (groups.notes.removal(name, now) ?? 'deleted') : kept,
    replaced: replaced.has(name),
    get idle() {
      return isIdle(cluster, fleetNode);
    },
    get emptying() {
      return isEmptying(cluster, fleetNode, now);
    },
    get shield() {
      return shieldOf(cluster, fleetNode);
    },
  };
}
