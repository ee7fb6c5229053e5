// A Fleet as its clouds show it now: which of them can be bought from, and what they offer.
import type { JoinTarget } from '../bootstrap/cluster.js';
import { PROVIDER_NAMES, type ProviderName } from '../crds/clouds/index.js';
import type { Fleet, FleetSpec } from '../crds/fleet.js';
import type { FleetNodeSpec } from '../crds/fleetnode.js';
import { LABELS } from '../crds/names.js';
import { getOrCreate } from '../model/collections.js';
import { SECOND } from '../model/duration.js';
import type { Catalog } from '../model/offering.js';
import type { Problem } from '../model/problem.js';
import { aboutCloud } from '../model/problem.js';
import { labelsOfOffering, type MachineLabels } from '../planning/constraints.js';
import { clusterProblem } from '../planning/group/roster.js';
import { type Candidate, permittedByFleet } from '../planning/offering-choice.js';
import { type Pricing, pricingOf } from '../planning/pricing.js';
import { cloudProblem } from './cloud-problem.js';
import type { Access } from './clouds.js';
import type { State } from './state.js';
import { joinTargetFor } from './user-data.js';

/** How long a cloud's first read may hold back launches on the others. */
const FIRST_READ_PATIENCE_MS = 15 * SECOND;

export interface CloudView extends Access {
  provider: ProviderName;
  enabled: boolean;
  catalog?: Catalog;
  doubtCatalog?: () => void;
  /** Its first catalog or inventory is on its way. */
  loading: boolean;
  joinTarget?: JoinTarget;
}

export interface FleetView {
  fleet: Fleet;
  clouds: CloudView[];
  pricing: Pricing;
  /** All that the Fleet's constraints permit on any of its clouds, cheapest first. */
  permitted: Candidate[];
  /** All that is on offer. Undefined unless every enabled cloud has answered, since only then can a value be called unknown. */
  onOffer: MachineLabels[] | undefined;
}

export function viewFleet(state: State, fleet: Fleet, now: number): FleetView {
  // The accounts of a Fleet that is handed over are Cloudfleet's to use.
  const clouds = PROVIDER_NAMES.filter((provider) => fleet.spec[provider] && !fleet.spec.cloudfleet).map((provider) =>
    viewCloud(state, fleet.spec, provider, now),
  );
  const { onOffer, ...shelves } = shelvesOf(
    state,
    fleet,
    clouds.map(({ catalog }) => catalog),
  );
  return {
    fleet,
    clouds,
    ...shelves,
    onOffer: clouds.every(({ catalog, enabled }) => catalog ?? !enabled) ? onOffer : undefined,
  };
}

function viewCloud(state: State, spec: FleetSpec, provider: ProviderName, now: number): CloudView {
  const access = state.clouds.access(provider, spec);
  const { cloud, account } = access;
  const base = { ...access, provider, enabled: spec[provider]?.enabled ?? true };
  if (!cloud || !account) return { ...base, loading: !access.problem };

  const { enabled, ...settings } = spec[provider] ?? {};
  const regions = spec.constraints?.[LABELS.region]?.map((region) => region.toLowerCase()).sort();
  const cache = account.catalog({ accounts: { [provider]: settings }, regions });
  const { catalog, error, askedAt } = cache;
  const known = { ...base, catalog, doubtCatalog: () => cache.doubt() };
  const read = catalog !== undefined && account.listed;
  const failure = !read || account.failure?.stalled ? account.failure : account.unreadable(now);
  const problem = access.problem ?? failure ?? (error === undefined ? undefined : cloudProblem(provider, error));
  if (problem) return { ...known, problem, loading: false };
  if (!read) {
    const loading = now < askedAt + FIRST_READ_PATIENCE_MS;
    return { ...known, loading, problem: loading ? undefined : cloudProblem(provider, 'no answer yet') };
  }

  if (cloud.groups) return { ...known, loading: false, problem: clusterProblem(provider, account.groups?.cluster) };
  const join = joinTargetFor(state, spec.bootstrap ?? {}, cloud, spec);
  if ('target' in join) return { ...known, loading: false, joinTarget: join.target };
  return {
    ...known,
    loading: false,
    problem: { ...join.problem, message: `${provider}: ${join.problem.message}` },
  };
}

type Shelves = Pick<FleetView, 'pricing' | 'permitted'> & { onOffer: MachineLabels[] };

interface KeptShelves {
  catalogs: (Catalog | undefined)[];
  shelves: Shelves;
}

/**
 * Sorting thousands of offerings is the dear part of a view, so it is kept for as long as its inputs are. They are
 * compared by value, since each write of a Fleet's status brings a new copy of its spec.
 */
const shelvesByCatalog = new WeakMap<Catalog, Map<string, KeptShelves>>();

function shelvesOf({ cluster }: State, { metadata, spec }: Fleet, catalogs: (Catalog | undefined)[]): Shelves {
  const first = catalogs.find(Boolean);
  const all = first && getOrCreate(shelvesByCatalog, first, () => new Map<string, KeptShelves>());
  const key = JSON.stringify([metadata.name, spec.constraints, spec.pricing, catalogs.length]);
  const kept = all?.get(key);
  if (kept?.catalogs.every((catalog, index) => catalog === catalogs[index])) return kept.shelves;

  const offerings = catalogs.flatMap((catalog) => catalog?.offerings ?? []);
  const pricing = pricingOf(spec.pricing, [
    ...offerings.flatMap(({ price }) => price?.currency ?? []),
    ...cluster.fleetNodes.byIndex('fleet', metadata.name).flatMap((fleetNode) => fleetNode.spec.currency ?? []),
  ]);
  const shelves = {
    pricing,
    permitted: permittedByFleet(offerings, spec.constraints, pricing),
    onOffer: offerings.map(labelsOfOffering),
  };
  all?.set(key, { catalogs, shelves });
  return shelves;
}

/** A node stays manageable after its Fleet, or the Fleet's block for its cloud, has gone. */
export function accessFor({ cluster, clouds }: State, { fleet, provider, launch }: FleetNodeSpec): Access {
  const accounts = [cluster.fleets.get(fleet)?.spec, launch?.accounts].find((candidate) => candidate?.[provider]);
  if (accounts) return clouds.access(provider, accounts);
  const problem: Problem = {
    reason: 'FleetNotFound',
    message: `Fleet ${fleet} does not exist, or has no ${provider} block`,
  };
  return { problem };
}

export function priceProblem({ clouds, pricing }: FleetView): Problem | undefined {
  if (pricing.unconverted.length > 0) {
    const message = `pricing.rates has no rate from ${pricing.unconverted.join(' or ')} to ${pricing.currency}, so those prices count as unknown`;
    return { reason: 'ExchangeRateMissing', message };
  }
  const stale = clouds.flatMap(({ provider, catalog }) =>
    catalog?.priceProblem ? [aboutCloud(provider, catalog.priceProblem)] : [],
  );
  return stale.length === 0
    ? undefined
    : { reason: 'PricesUnavailable', message: `the last known prices are in use; ${stale.join('; ')}` };
}
