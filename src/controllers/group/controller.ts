import { PROVIDER_NAMES, type ProviderName } from '../../crds/clouds/index.js';
import { getOrCreate, groupBy } from '../../model/collections.js';
import { SECOND } from '../../model/duration.js';
import { isDeleted } from '../../planning/group/roster.js';
import type { Account } from '../../state/account.js';
import { type Context, controllerQueue, type Queues, type RecheckAt } from '../../state/controller.js';
import { accessFor } from '../../state/fleet-view.js';
import { pausedBy } from '../../state/pool-view.js';
import { type FamilyView, type Site, viewFamilies } from './families.js';
import { bindingsOf, Keeper } from './keeper.js';

const GATHER_MS = 50;
/** A group becomes stuck by time alone, with no change to tell of it. */
const UNSETTLED_RECHECK_MS = 5 * SECOND;

type Keepers = Map<string, Keeper>;

/** The queue's key is the cloud, so writes to its cluster come one at a time, whatever Fleet they are for. */
export function groupController(context: Context): Queues {
  const { cluster, clouds } = context;
  const keepers = new Map<ProviderName, Keepers>();
  const withoutGroups = new Set<string>();
  const queue = controllerQueue(context, { name: 'group', concurrency: PROVIDER_NAMES.length }, async (key) => {
    const provider = PROVIDER_NAMES.find((name) => name === key);
    const accesses = provider ? accessesOn(context, provider) : [];
    if (accesses.some(([, { cloud }]) => cloud && !cloud.groups)) withoutGroups.add(key);
    const sites = accesses.flatMap(([fleet, { account, problem }]) =>
      provider && account?.groups && account.listed
        ? [{ context, provider, fleet, account, groups: account.groups, problem }]
        : [],
    );
    return (
      provider &&
      reconcile(
        context,
        provider,
        sites,
        getOrCreate(keepers, provider, () => new Map()),
      )
    );
  });

  const soon = (provider: string) => withoutGroups.has(provider) || queue.addAfter(provider, GATHER_MS);
  const all = () => PROVIDER_NAMES.forEach(soon);
  cluster.fleetNodes.onChange((current, previous) => soon((current ?? previous)?.spec.provider ?? ''));
  for (const owners of [cluster.pools, cluster.fleets])
    owners.onChange((current, previous) => current?.metadata.generation !== previous?.metadata.generation && all());
  cluster.secrets.onChange(all);
  clouds.onChange(soon);
  clouds.onMachine(all);
  all();
  return { group: queue };
}

/** A Fleet that has gone, or was handed over, is still reached through its FleetNodes. */
function accessesOn(context: Context, provider: ProviderName) {
  const { cluster, clouds } = context;
  const fleets = cluster.fleets.list().filter(({ spec }) => spec[provider] && !spec.cloudfleet);
  const accesses = new Map(fleets.map(({ metadata, spec }) => [metadata.name, clouds.access(provider, spec)]));
  const others = cluster.fleetNodes
    .list()
    .filter(({ spec }) => spec.provider === provider && !accesses.has(spec.fleet));
  for (const [fleet, fleetNodes] of groupBy(others, ({ spec }) => spec.fleet)) {
    const informed = fleetNodes.find(({ spec }) => spec.launch);
    if (informed) accesses.set(fleet, accessFor(context, informed.spec));
  }
  return [...accesses];
}

async function reconcile(
  context: Context,
  provider: ProviderName,
  sites: Site[],
  keepers: Keepers,
): Promise<RecheckAt> {
  await context.ledger.settle(bindingsOf(provider));
  const seen = new Set<string>();
  const failures: unknown[] = [];
  let recheckAt = Infinity;
  for (const site of sites) {
    for (const family of viewFamilies(site, Date.now())) {
      seen.add(family.key);
      if (pausedBy(context, { fleet: site.fleet, pool: family.pool ?? '' })) continue;
      const keeper = getOrCreate(keepers, family.key, () => new Keeper());
      // One family's failure holds up no other.
      const dueAt = await keeper.keep(site, family).catch((error: unknown) => void failures.push(error));
      const isSettled = watch(site.account, family);
      recheckAt = Math.min(recheckAt, dueAt ?? Infinity, isSettled ? Infinity : Date.now() + UNSETTLED_RECHECK_MS);
    }
  }
  for (const key of keepers.keys()) if (!seen.has(key)) keepers.delete(key);
  if (failures.length > 0) throw failures[0];
  return recheckAt === Infinity ? undefined : recheckAt;
}

/** Has the account poll the groups from which something is awaited. Returns whether there is none. */
function watch(account: Account, { rosters, waiting, withdrawn }: FamilyView): boolean {
  const awaited = rosters.filter(({ group, seats, members }) => {
    const isMoving = group.operation !== undefined || group.state === 'changing' || group.state === 'deleting';
    const leaving = seats.filter(isDeleted).length;
    const isAwaited = isMoving || waiting.length + withdrawn.length + leaving > 0 || members.length !== group.size;
    const why = `${group.cloudState} ${group.size} ${members.length} ${waiting.length} ${leaving}`;
    account.watch({ ...group, id: undefined, operation: undefined, group: group.name }, isAwaited ? why : undefined);
    return isAwaited;
  });
  return awaited.length === 0;
}
