// Set-asides live in the operator's memory. The status is how people and `nodefleet offerings` see them.
import type { NodePool } from '../../crds/nodepool.js';
import { MOST_POOLS_NAMED, MOST_SET_ASIDES, type SetAsideStatus } from '../../crds/set-aside.js';
import { byRanks } from '../../model/collections.js';
import { SECOND, timestamp } from '../../model/duration.js';
import { launchKey, launchSettings } from '../../planning/fleetnode-spec.js';
import { coversOffering, SCOPE_PARTS } from '../../planning/set-aside.js';
import type { CloudView, FleetView } from '../../state/fleet-view.js';
import { refusalReason } from '../../state/market.js';

const MOST_MESSAGE = 1024;

/** Fleets share an account, so each shows only what touches its own pools and offerings. */
export function setAsideStatuses(view: FleetView, pools: readonly NodePool[], now: number): SetAsideStatus[] {
  return (
    view.clouds
      .flatMap((cloud) => [...refusals(view, cloud, pools, now), ...passedOver(cloud, pools, now)])
      .filter((entry) => entry.pools?.length !== 0)
      // The last to lapse are the newest, and those refused most often, which are the cheapest.
      .sort(byRanks(({ until }) => -Date.parse(until), scopeText))
      .filter((entry) => view.permitted.some(({ offering }) => coversOffering(entry, offering)))
      .slice(0, MOST_SET_ASIDES)
  );
}

const scopeText = (entry: SetAsideStatus) => SCOPE_PARTS.map((part) => entry[part]).join('/');

const shown = (message: string, until: number) => ({
  message: message.slice(0, MOST_MESSAGE),
  until: timestamp(Math.ceil(until / SECOND) * SECOND),
});

const namesOf = (pools: readonly NodePool[]) =>
  pools
    .map(({ metadata }) => metadata.name)
    .sort()
    .slice(0, MOST_POOLS_NAMED);

function refusals({ fleet }: FleetView, cloud: CloudView, pools: readonly NodePool[], now: number): SetAsideStatus[] {
  const { provider, account } = cloud;
  const launchedWith = (template: string) =>
    namesOf(pools.filter((pool) => launchKey(launchSettings(pool, fleet.spec, provider)) === template));
  return (account?.setAsides.active(now) ?? []).map(({ kind, message, scope, order, until }) => ({
    provider,
    ...Object.fromEntries(scope.filter((part) => part !== 'template').map((part) => [part, order[part]])),
    pools: scope.includes('template') ? launchedWith(order.template) : undefined,
    reason: refusalReason(kind),
    ...shown(message, until),
  }));
}

function passedOver({ provider, account }: CloudView, pools: readonly NodePool[], now: number): SetAsideStatus[] {
  return (account?.streaks.running(now) ?? [])
    .filter((streak) => streak.passedOver)
    .map(({ pool, capacityType, refused, message, until }) => ({
      provider,
      capacityType,
      pools: namesOf(pools.filter(({ metadata }) => metadata.name === pool)),
      reason: 'LastResort',
      ...shown(`${refused.size} offerings were refused in a row, the last with: ${message}`, until),
    }));
}
