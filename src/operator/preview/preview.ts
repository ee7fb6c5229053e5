// What applying some manifests would do, by the operator's own views and planner.
import type { FleetSpec } from '../../crds/fleet.js';
import type { NodePool, NodePoolSpec } from '../../crds/nodepool.js';
import { byRanks } from '../../model/collections.js';
import { mergeTaints } from '../../planning/node-shape.js';
import { simulate } from '../../planning/pool/simulate.js';
import { viewPool } from '../../state/pool-view.js';
import type { ReadOnlyState } from '../read-state.js';
import { forecast } from './forecast.js';
import { costReport, hourlyOf, type Markings, poolReport } from './pool-report.js';
import { type Manifests, type Stage, stageAdoptions, stageManifests } from './stage.js';

export type Preview = Awaited<ReturnType<typeof preview>>;
export type FleetPreview = Preview['fleets'][number];
export type PoolPreview = FleetPreview['pools'][number];

export async function preview(state: ReadOnlyState, manifests: Manifests) {
  const stage = stageManifests(state, manifests, Date.now());
  const names = new Set([...manifests.fleets.keys(), ...[...manifests.pools.values()].map(({ spec }) => spec.fleet)]);
  const fleets = await Promise.all([...names].sort().map((name) => previewFleet(state, stage, name)));
  return {
    changesPending: fleets.some(({ action, pools }) => action !== 'none' || pools.some((pool) => pool.changesPending)),
    fleets,
    ignoredKinds: [...new Set(manifests.ignored)].sort(),
  };
}

async function previewFleet(state: ReadOnlyState, stage: Stage, name: string) {
  const fleet = state.cluster.fleets.get(name);
  const reading = fleet && (await state.readFleet(fleet));
  const { action = 'none', edits = [], before = fleet?.spec } = stage.fleets.get(name) ?? {};
  const members = state.cluster.pools.byIndex('fleet', name).sort(byRanks(({ metadata }) => metadata.name));
  // An edit to one pool can free a limit that another waits on.
  const edited = members.some(({ metadata }) => (stage.pools.get(metadata.name)?.action ?? 'none') !== 'none');
  const concerned = ({ metadata }: NodePool) => stage.fleets.has(name) || edited || stage.pools.has(metadata.name);

  const now = Date.now();
  const adoptions = members.filter(concerned).map((pool) => {
    const view = viewPool(state, pool, now);
    return { pool, adopt: view.pausedBy ? [] : stageAdoptions(state, view).sort() };
  });
  const unreadable = reading?.unreadable.map(({ provider }) => provider) ?? [];
  const forecasts = adoptions.map(({ pool, adopt }) => ({
    adopt,
    ...forecast(state, viewPool(state, pool, now), unreadable),
  }));
  const active = forecasts.filter(({ view }) => !view.pausedBy);
  const outcomes = simulate(active.map(({ planning }) => planning));

  const others = members.filter((pool) => !concerned(pool));
  const unconcerned = hourlyOf(others.flatMap((pool) => viewPool(state, pool, now).planning.nodes));
  const total = { before: unconcerned, after: unconcerned };
  const pools = forecasts.map((one) => {
    const { metadata, spec } = one.view.pool;
    const staged = stage.pools.get(metadata.name);
    const { report, hourly } = poolReport(one, outcomes[active.indexOf(one)], [
      markings(before, staged?.before ?? spec),
      markings(fleet?.spec, spec),
    ]);
    total.before += hourly.before;
    total.after += hourly.after;
    const work = [one.adopt, report.launch, report.replace, report.remove, report.held, report.inPlace?.nodes ?? []];
    return {
      name: metadata.name,
      action: staged?.action ?? 'none',
      changesPending: (staged?.action ?? 'none') !== 'none' || work.some((list) => list.length > 0),
      edits: staged?.edits ?? [],
      adopt: one.adopt,
      ...report,
    };
  });
  return {
    name,
    exists: fleet !== undefined,
    action,
    edits,
    unreadableClouds: reading?.unreadable ?? [],
    ownCredentials: reading?.borrowed ?? [],
    pools,
    cost: costReport(total, reading?.pricing.currency),
  };
}

function markings(fleet: FleetSpec | undefined, { template }: NodePoolSpec): Markings {
  return { labels: template?.labels ?? {}, taints: mergeTaints(fleet?.taints, template?.taints) };
}
