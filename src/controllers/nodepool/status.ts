import { findCondition, type NewCondition } from '../../crds/status.js';
import { writeStatus } from '../../kube/status-writer.js';
import { timestamp } from '../../model/duration.js';
import { firstFew, plural, type Problem } from '../../model/problem.js';
import { condition, kstatus, pausedCondition, summarise, unless } from '../../planning/conditions.js';
import { staleness } from '../../planning/pool/health.js';
import { isSaving, type PoolPlan, type PoolState } from '../../planning/pool/types.js';
import type { Context, RecheckAt } from '../../state/controller.js';
import { groupsLeft } from '../../state/groups/membership.js';
import { unknownValueProblem } from '../../state/market.js';
import { generationsOf, type PoolView } from '../../state/pool-view.js';
import { NODE_POOLS } from '../../state/resources.js';

/** While hundreds of nodes change, counts are written this often at most. A change of state is written at once. */
const COUNTS_INTERVAL_MS = 500;

/** The pool cannot be managed with these, even while it has all its nodes. */
const LOST_ACCESS = ['FleetNotFound', 'FleetHandedOver', 'SecretNotFound', 'CredentialsRejected'];

const PROTECTED: Problem = {
  reason: 'DeletionProtected',
  message: 'deletionPolicy is Protect: change it to Delete or Orphan to let the deletion go ahead',
};

export class PoolStatusWriter {
  readonly #context: Context;
  readonly #writtenAt = new Map<string, number>();

  constructor(context: Context) {
    this.#context = context;
  }

  async write(view: PoolView, plan: PoolPlan): Promise<RecheckAt> {
    const { client, cluster, events } = this.#context;
    const { name, generation } = view.pool.metadata;
    const stored = cluster.pools.get(name) ?? view.pool;
    const seen = stored.status?.observedGeneration === generation;
    // Just after a start, nothing is known that is better than what the status says.
    if (seen && view.market.closed?.transient) return undefined;

    const status = poolStatus(view, plan);
    const news = status.conditions.filter(
      ({ type, status: holds }) => !type.startsWith('Nodes') && findCondition(stored, type)?.status !== holds,
    );
    const dueAt = (this.#writtenAt.get(name) ?? 0) + COUNTS_INTERVAL_MS;
    const urgent = !seen || news.length > 0 || status.joinFailures?.count !== stored.status?.joinFailures?.count;
    if (!urgent && Date.now() < dueAt) return dueAt;

    const written = await writeStatus(client, NODE_POOLS, cluster.pools, view.pool, status);
    if (written.metadata.resourceVersion !== stored.metadata.resourceVersion) this.#writtenAt.set(name, Date.now());
    for (const { type, status: holds, reason, message } of news) {
      if (holds === 'True' && (type === 'Stalled' || type === 'RepairHalted'))
        events.record(NODE_POOLS, written, { type: 'Warning', reason, message });
    }
    return undefined;
  }

  forget(name: string): void {
    this.#writtenAt.delete(name);
  }
}

function poolStatus(view: PoolView, plan: PoolPlan) {
  const { pool, planning, market } = view;
  const { conditions: nodeConditions, ...summary } = summarise(view.fleetNodes, view.pricing);
  const stale = planning.nodes.filter((node) => staleness(node, planning)).length;
  const busy = waitingOn(view, plan);
  const routine = busy && stale === 0 && isRoutine(busy, planning) ? busy : undefined;
  const waiting = routine ? undefined : busy;
  const ready = `${summary.ready} of ${plural(planning.desired, 'node')} ready`;
  const behind =
    stale === 0
      ? undefined
      : (plan.deferred ?? { reason: 'RollingOut', message: `${plural(stale, 'node')} to replace` });

  const conditions: NewCondition[] = [
    ...kstatus(
      waiting,
      routine ?? { reason: 'Ready', message: plan.deferred ? `${ready}; ${plan.deferred.message}` : ready },
      view.pausedBy !== undefined,
    ),
    unless('UpToDate', behind, { reason: 'UpToDate', message: '' }),
    unless('CanLaunch', market.closed, { reason: 'OfferingsAvailable', message: '' }),
    unless('ConstraintsMatch', unknownValueProblem(market.unknownValues), { reason: 'ValuesKnown', message: '' }),
    condition(
      'RepairHalted',
      plan.repairHalted !== undefined,
      plan.repairHalted ?? { reason: 'NoMassFailure', message: '' },
    ),
    pausedCondition(view.pausedBy),
    ...nodeConditions,
  ];
  const { joinFailures } = plan;
  return {
    ...summary,
    conditions,
    desired: planning.desired,
    upToDate: planning.nodes.length - stale,
    nextWindow: view.window?.opensAt === undefined ? undefined : timestamp(view.window.opensAt),
    joinFailures: joinFailures && {
      ...joinFailures,
      lastAt: timestamp(joinFailures.lastAt),
      generations: generationsOf(pool, view.fleet),
    },
  };
}

/** Growing and shrinking is an autoscaled pool's steady state, and must not hold up a deployment that waits for Ready. */
function isRoutine({ reason }: Problem, { scaling, nodes }: PoolState): boolean {
  if (!scaling || nodes.filter((node) => node.available).length < scaling.min) return false;
  const drains = nodes.flatMap(({ draining }) => draining ?? []);
  const saving = drains.some(({ cause, waiting }) => isSaving(cause) && waiting?.reason === reason && !waiting.stalled);
  return reason === 'Launching' || reason === 'Removing' || saving;
}

function waitingOn(
  { pool, fleet, planning, market, invalid, pausedBy }: PoolView,
  { waiting }: PoolPlan,
): Problem | undefined {
  if (pool.metadata.deletionTimestamp && !planning.deleting) return PROTECTED;
  if (pausedBy && (waiting || planning.deleting)) {
    const available = planning.nodes.filter((node) => node.available).length;
    const whole = !planning.deleting && available >= planning.desired;
    return whole
      ? undefined
      : {
          reason: 'Paused',
          message: `${pausedBy} is paused, with ${available} of ${plural(planning.desired, 'node')} ready`,
        };
  }
  if (planning.deleting) return waiting ?? lastTraces(groupsLeft(pool, fleet));
  const { closed } = market;
  const unmanageable = closed && (closed.transient || LOST_ACCESS.includes(closed.reason)) ? closed : undefined;
  return invalid ?? unmanageable ?? waiting;
}

function lastTraces(groups: readonly string[]): Problem {
  const message =
    groups.length > 0 ? `waiting for group ${firstFew(groups)} to go` : 'looking for machines that are left';
  return { reason: 'Removing', message };
}
