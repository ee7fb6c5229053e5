// The gauges that describe Fleets and pools, read from the caches at each scrape.
import type { Condition } from '../crds/status.js';
import { MINUTE } from '../model/duration.js';
import { parseQuantity } from '../model/quantity.js';
import { type Allowance, LIMITED } from '../planning/limits.js';
import { fleetAllowance, poolAllowance, spendingOf } from '../state/allowances.js';
import type { Context, Queues } from '../state/controller.js';
import { viewFleet } from '../state/fleet-view.js';
import { findStrays } from '../state/strays.js';
import type { Sample } from '../telemetry/metrics.js';

/** Long enough for any Prometheus to have read a deleted pool's last counts. */
const COUNTS_KEPT_MS = 10 * MINUTE;

type Owner = { fleet: string; pool: string };

/** Only the leader reports these, so that a sum over replicas counts each node once. */
export function reportGauges(context: Context, queues: Queues): void {
  const { cluster, metrics } = context;
  const pools = () =>
    cluster.pools
      .list()
      .map(({ metadata, spec, status = {} }) => ({ owner: { fleet: spec.fleet, pool: metadata.name }, status }));
  const fleets = () =>
    cluster.fleets.list().map(({ metadata, status = {} }) => ({ owner: { fleet: metadata.name, pool: '' }, status }));

  metrics.gauge('nodes', () =>
    pools().flatMap(({ owner, status }) =>
      Object.entries(status.nodes ?? {}).map(([phase, count]): Sample => [{ ...owner, status: phase }, count ?? 0]),
    ),
  );
  metrics.gauge('desired_nodes', () => pools().map(({ owner, status }) => [owner, status.desired ?? 0]));
  metrics.gauge('up_to_date_nodes', () => pools().map(({ owner, status }) => [owner, status.upToDate ?? 0]));
  metrics.gauge('hourly_cost', () =>
    pools().flatMap(({ owner, status: { hourlyCost, currency } }): Sample[] =>
      hourlyCost && currency ? [[{ ...owner, currency }, Number(hourlyCost)]] : [],
    ),
  );
  metrics.gauge('condition', () =>
    [...fleets(), ...pools()].flatMap(({ owner, status }) => conditionSamples(owner, status.conditions)),
  );
  metrics.gauge('limit', () => limitSamples(context, ({ limits }, key) => parseQuantity(limits[key])));
  metrics.gauge('limit_usage', () => limitSamples(context, ({ used }, key) => used[key]));
  metrics.gauge('queue_depth', () => Object.entries(queues).map(([queue, { depth }]) => [{ queue }, depth]));
}

export function expirePoolCounters({ cluster, metrics }: Pick<Context, 'cluster' | 'metrics'>): void {
  cluster.pools.onChange((current, previous) => {
    if (current) return;
    const isGone = (pool: string) => pool === previous?.metadata.name && !cluster.pools.get(pool);
    setTimeout(() => void metrics.forgetPools(isGone), COUNTS_KEPT_MS).unref();
  });
}

function conditionSamples(owner: Owner, conditions: readonly Condition[] = []): Sample[] {
  // The Nodes* conditions repeat nodefleet_nodes.
  return conditions
    .filter(({ type }) => !type.startsWith('Nodes'))
    .map(({ type, reason, status }) => [{ ...owner, type, reason }, Number(status === 'True')]);
}

function limitSamples(
  context: Context,
  read: (allowance: Allowance, key: (typeof LIMITED)[number]) => number,
): Sample[] {
  const samples = (owner: Owner, allowance: Allowance) =>
    LIMITED.filter((key) => allowance.limits[key] !== undefined).map((key): Sample => [
      { ...owner, resource: key },
      read(allowance, key),
    ]);
  return context.cluster.fleets.list().flatMap((fleetObject) => {
    const fleet = fleetObject.metadata.name;
    const pools = context.cluster.pools.byIndex('fleet', fleet);
    if (![fleetObject, ...pools].some(({ spec }) => spec.limits)) return [];
    const view = viewFleet(context, fleetObject, Date.now());
    const spending = spendingOf(context, view, findStrays(context, view));
    return [
      ...samples({ fleet, pool: '' }, fleetAllowance(view, spending)),
      ...pools.flatMap((pool) => samples({ fleet, pool: pool.metadata.name }, poolAllowance(pool, spending))),
    ];
  });
}
