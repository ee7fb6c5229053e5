// A launch can wait long behind a rate limit or a locked group, and the limits may no longer be those that allowed it.
import type { FleetNode, FleetNodeSpec } from '../crds/fleetnode.js';
import { shortHash } from '../model/tags.js';
import { describePassedLimit, refund, usageOfNode } from '../planning/limits.js';
import { fleetAllowance, poolAllowance, spendingOf } from './allowances.js';
import { viewFleet } from './fleet-view.js';
import type { State } from './state.js';
import { findStrays } from './strays.js';

/** While this stays the same, an order that was within the limits still is. A pool that returns brings its machines. */
export function termsOf({ cluster }: State, { fleet, pool }: { fleet: string; pool: string }): string {
  const owners = [cluster.fleets.get(fleet), cluster.pools.get(pool)];
  const editions = owners.map((owner) => `${owner?.metadata.uid}/${owner?.metadata.generation}`);
  const pools = cluster.pools.byIndex('fleet', fleet).map(({ metadata }) => metadata.uid);
  return shortHash([...editions, ...pools].join(), 16);
}

/** The terms under which a spec last passed. Thousands of waiting orders share one, and a check adds up the Fleet. */
const cleared = new WeakMap<FleetNodeSpec, string>();

/** Why these FleetNodes of one pool and offering may not be launched after all. The pool then orders what still fits. */
export function whyCalledOff(state: State, fleetNodes: readonly FleetNode[], now: number): string | undefined {
  const { cluster, ledger } = state;
  const { spec } = fleetNodes[0] ?? {};
  const fleet = spec && cluster.fleets.get(spec.fleet);
  const pool = spec && cluster.pools.get(spec.pool);
  if (!spec || !fleet || !(fleet.spec.limits ?? pool?.spec.limits)) return undefined;
  const terms = termsOf(state, spec);
  const isCurrent = ({ metadata }: FleetNode) => ledger.orderedUnder(metadata.name) === terms;
  if (cleared.get(spec) === terms || fleetNodes.every(isCurrent)) return undefined;

  const view = viewFleet(state, fleet, now);
  const spending = spendingOf(state, view, findStrays(state, view));
  const allowances = [...(pool ? [poolAllowance(pool, spending)] : []), fleetAllowance(view, spending)];
  const usage = usageOfNode(spec, view.pricing);
  const passed = describePassedLimit(refund(allowances, usage), usage);
  if (!passed) cleared.set(spec, terms);
  return passed && `called off, since ${passed}`;
}
