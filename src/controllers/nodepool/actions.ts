// Carries out a plan, by creating, marking and deleting FleetNodes.
import { randomInt } from 'node:crypto';
import type { FleetNode, FleetNodeSpec } from '../../crds/fleetnode.js';
import { FINALIZER } from '../../crds/names.js';
import { isStatus } from '../../kube/api-error.js';
import { deleteObject } from '../../kube/metadata.js';
import { timestamp } from '../../model/duration.js';
import { asAnnotations, type MarkChanges, markOf, purposeMarks } from '../../model/marks.js';
import { fleetNodeName, specForLaunch } from '../../planning/fleetnode-spec.js';
import { identityLabels } from '../../planning/node-shape.js';
import { MOST_CHANGES_PER_PLAN } from '../../planning/pool/launches.js';
import type { Launch, PoolPlan } from '../../planning/pool/types.js';
import { launchVersion } from '../../planning/version.js';
import { type Context, setMarks } from '../../state/controller.js';
import { inspectNode } from '../../state/node-load.js';
import { termsOf } from '../../state/orders.js';
import { pausedBy, type PoolView } from '../../state/pool-view.js';
import { FLEET_NODES, NODE_POOLS } from '../../state/resources.js';

/** Without vowels, so that a name spells no word. */
const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';

/** The launches of a larger plan share one Event. Each Event is a write, and nobody reads thousands. */
const MOST_LAUNCH_EVENTS = 10;

export async function act(context: Context, view: PoolView, plan: PoolPlan): Promise<void> {
  const deletions = new Set(plan.deletions);
  context.recommendations.take(view.pool.metadata.name, plan.postponed);
  await allDone([
    ...plan.launches.map((launch, index) => order(context, view, launch, companyOf(plan, index))),
    ...markChanges(view, plan).map(([fleetNode, marks]) => mark(context, view, plan, fleetNode, marks)),
    ...view.fleetNodes
      .filter(({ metadata }) => deletions.has(metadata.name))
      .map((fleetNode) => remove(context, fleetNode)),
  ]);
}

/** Fails only once every write has ended, so that the next plan never runs beside one. */
export async function allDone(writes: Promise<unknown>[]): Promise<undefined> {
  for (const result of await Promise.allSettled(writes)) if (result.status === 'rejected') throw result.reason;
}

/** How many other launches this one's Event stands for, or undefined if it has none. */
function companyOf({ launches }: PoolPlan, index: number): number | undefined {
  if (launches.length <= MOST_LAUNCH_EVENTS) return 0;
  return index === 0 ? launches.length - 1 : undefined;
}

async function order(context: Context, { pool, fleet }: PoolView, launch: Launch, company?: number): Promise<void> {
  const { candidate, replaces, order: ordered } = launch;
  if (!fleet) return;
  const suffix = Array.from({ length: 6 }, () => NAME_LETTERS[randomInt(NAME_LETTERS.length)]).join('');
  const name = fleetNodeName(pool.metadata.name, suffix);
  const version = launchVersion(pool.spec.template?.version, context.controlPlane.facts.version);
  const spec = specForLaunch(pool, fleet.fleet.spec, candidate.offering, version);
  context.ledger.noteOrder(name, termsOf(context, spec));
  const purpose = purposeMarks(ordered?.boughtFor ?? {}, ordered?.replaces ?? (replaces ? [replaces.node] : []));
  await createFleetNode(context, name, spec, { ...purpose, batch: ordered?.batch });

  const why = replaces
    ? `to replace ${replaces.node} (${replaces.cause}: ${replaces.detail})`
    : (ordered?.detail ?? 'because the pool is short of nodes');
  const more = company ? `; and ${company} more nodes` : '';
  const message = `Launching ${name}, a ${spec.instanceType} in ${spec.zone} on ${spec.provider}, ${why}${more}`;
  if (company !== undefined) context.events.record(NODE_POOLS, pool, { type: 'Normal', reason: 'Launching', message });
  context.metrics.launches.inc({
    fleet: spec.fleet,
    pool: spec.pool,
    provider: spec.provider,
    reason: replaces?.cause ?? ordered?.reason ?? 'ScaleUp',
  });
}

/** It has no owner reference, so that a cascading delete cannot go around the pool's budget. */
export function createFleetNode(
  { client, cluster, ledger }: Context,
  name: string,
  spec: FleetNodeSpec,
  marks: MarkChanges,
): Promise<void> {
  const metadata = { name, labels: identityLabels(spec), annotations: asAnnotations(marks), finalizers: [FINALIZER] };
  const send = async () => {
    const stored = await client.create(FLEET_NODES, { metadata, spec }).catch((error: unknown) => {
      if (!isStatus(error, 409)) throw error;
      return client.get(FLEET_NODES, { name });
    });
    if (stored) cluster.fleetNodes.observe(stored);
  };
  return ledger.write(name, { pool: spec.pool, reserves: spec, marks, send });
}

function markChanges({ fleetNodes, planning }: PoolView, plan: PoolPlan): [FleetNode, MarkChanges][] {
  const [drains, reprieves] = [new Set(plan.drains), new Set(plan.reprieves)];
  const permissions: [FleetNode, MarkChanges][] = [];
  const notices: [FleetNode, MarkChanges][] = [];
  for (const fleetNode of fleetNodes) {
    const { name } = fleetNode.metadata;
    const retiring = plan.retiring.get(name)?.cause;
    if (drains.has(name)) permissions.push([fleetNode, { retiring, drainSince: timestamp(planning.now) }]);
    else if (reprieves.has(name)) permissions.push([fleetNode, { retiring: null, drainSince: null }]);
    else if (!markOf(fleetNode, 'drainSince') && markOf(fleetNode, 'retiring') !== retiring)
      notices.push([fleetNode, { retiring: retiring ?? null }]);
  }
  return [...permissions, ...notices.slice(0, MOST_CHANGES_PER_PLAN)];
}

async function mark(
  context: Context,
  { pool, planning }: PoolView,
  plan: PoolPlan,
  fleetNode: FleetNode,
  marks: MarkChanges,
): Promise<void> {
  const { name } = fleetNode.metadata;
  // The drains before it in this plan may have left it as the node that the cloud must keep.
  if (marks.drainSince && !planning.inspect(name).barrier && inspectNode(context, fleetNode).barrier) return;
  const send = () => (marks.drainSince ? permitDrain : setMarks)(context, fleetNode, marks);
  await context.ledger.write(name, { pool: pool.metadata.name, reserves: undefined, marks, send });

  const retirement = plan.retiring.get(name);
  const stored = context.cluster.fleetNodes.get(name);
  if (marks.drainSince && retirement && stored && markOf(stored, 'drainSince')) {
    const message = `Retiring ${name} (${retirement.cause}: ${retirement.detail})`;
    context.events.record(NODE_POOLS, pool, { type: 'Normal', reason: 'Retiring', message });
    context.metrics.disruptions.inc({ fleet: pool.spec.fleet, pool: pool.metadata.name, reason: retirement.cause });
  } else if (marks.drainSince === null) {
    context.events.record(NODE_POOLS, pool, {
      type: 'Normal',
      reason: 'Reprieved',
      message: `Keeping ${name}, which is wanted again`,
    });
  }
}

/** It holds only for the FleetNode as the plan saw it: by the time that a write is repeated, the node may have joined. */
export async function permitDrain(context: Context, fleetNode: FleetNode, marks: MarkChanges): Promise<void> {
  try {
    await setMarks(context, fleetNode, marks, { ifUnchanged: true });
  } catch (error) {
    if (!isStatus(error, 409)) throw error;
    // The change may be an earlier attempt of this very write, which the budget has to count.
    const stored = await context.client.get(FLEET_NODES, fleetNode.metadata);
    if (stored) context.cluster.fleetNodes.observe(stored);
  }
}

function remove({ client, cluster }: Context, fleetNode: FleetNode): Promise<void> {
  return deleteObject(client, FLEET_NODES, cluster.fleetNodes, fleetNode);
}

export function orphanNodes(context: Context, fleetNodes: readonly FleetNode[]): Promise<undefined> {
  return allDone(
    fleetNodes.map(async (fleetNode) => {
      if (!markOf(fleetNode, 'orphan')) await setMarks(context, fleetNode, { orphan: 'true' });
      if (!fleetNode.metadata.deletionTimestamp) await remove(context, fleetNode);
    }),
  );
}

/** FleetNodes without a pool are left alone, since a restore may bring it next. Deleted ones drain one at a time. */
export async function releaseDeletedNodes(context: Context, pool: string): Promise<undefined> {
  const deleted = context.cluster.fleetNodes.byIndex('pool', pool).filter(({ metadata }) => metadata.deletionTimestamp);
  if (deleted.some((fleetNode) => markOf(fleetNode, 'drainSince'))) return;
  const next = deleted.find(
    (fleetNode) => !pausedBy(context, fleetNode.spec) && !inspectNode(context, fleetNode).barrier,
  );
  if (next) await setMarks(context, next, { retiring: 'Deleted', drainSince: timestamp(Date.now()) });
}
