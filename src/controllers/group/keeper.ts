import { backoffMs } from '../../kube/timing.js';
import { soonest } from '../../model/collections.js';
import { SECOND } from '../../model/duration.js';
import type { Problem } from '../../model/problem.js';
import { aboutCloud } from '../../model/problem.js';
import { ProviderError } from '../../model/provider-error.js';
import { planFamily } from '../../planning/group/plan.js';
import { afterRefusal } from '../../planning/group/refusal.js';
import { clusterProblem } from '../../planning/group/roster.js';
import type { FamilyPlan, Step } from '../../planning/group/types.js';
import { cloudProblem } from '../../state/cloud-problem.js';
import { type RecheckAt, setMarks } from '../../state/controller.js';
import { whyCalledOff } from '../../state/orders.js';
import { type FamilyView, type Site, viewFamilies } from './families.js';
import { Gatherer } from './gatherer.js';
import { nextName, write } from './writes.js';

const RETRY = { firstMs: 500, maxMs: 30 * SECOND };
const READ = 'read';

const isGrowth = (step: Step) => step.kind === 'create' || step.kind === 'grow';
const groupOf = (step: Step) => (step.kind === 'create' ? '' : step.group.name);
const topicOf = (step: Step) => `${step.kind}/${groupOf(step)}`;

interface Setback {
  count: number;
  retryAt: number;
  problem: Problem;
}

/** Keeps one family's groups as its FleetNodes want them. What it remembers only spares calls: none of it must last. */
export class Keeper {
  readonly #gatherer = new Gatherer();
  /** By topic, so that a write which keeps failing holds up no other. */
  readonly #setbacks = new Map<string, Setback>();
  /** An accepted growth that reads do not show yet. Acting on such a read could shrink the group. */
  #unseen: { name: string; size: number; until: number } | undefined;
  #operation: { id: string; checks: number; checkAt: number } | undefined;
  /** The most to ask for at once, after a larger order was refused. */
  #stride = Infinity;
  /** How often the cloud has failed the present order without saying why. */
  #unexplained = 0;

  async keep(site: Site, cached: FamilyView): Promise<RecheckAt> {
    const startedAt = Date.now();
    let family = cached;
    let plan = planFamily(family);
    if (plan.bindings.length > 0) return bind(site, plan);
    if (plan.unplaced.length === 0) this.#unexplained = 0;
    this.#gatherer.note(family.waiting.length, site.context.ledger.reservations(site.fleet).length > 0, Date.now());
    try {
      const isDue = this.#next(site, plan) ?? plan.released[0] ?? plan.failed[0] ?? this.#unseen;
      const isFollowing = Date.now() >= (this.#operation?.checkAt ?? Infinity);
      if ((isDue || isFollowing) && this.#mayTry(READ)) {
        const failure = await this.#follow(site);
        const fresh = await this.#readAfresh(site, family, plan);
        if (!fresh) return Date.now() + SECOND;
        [family, plan] = [fresh, planFamily(fresh)];
        if (failure)
          for (const name of family.waiting.slice(plan.bindings.length)) site.groups.notes.tell(name, { failure });
        if (plan.bindings.length > 0) return await bind(site, plan);
        if (failure || (await this.#act(site, family, plan))) return Date.now();
      }
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      this.#setBack(site, READ, error);
    }
    this.#explain(site, family, plan);
    const retries = [...this.#setbacks.values()].map(({ retryAt }) => retryAt);
    const unseenAt = this.#unseen && Date.now() + SECOND;
    return soonest(startedAt, [...retries, this.#gatherer.dueAt, this.#operation?.checkAt, unseenAt]);
  }

  #mayTry(topic: string): boolean {
    return Date.now() >= (this.#setbacks.get(topic)?.retryAt ?? 0);
  }

  #next({ provider, groups, problem }: Site, { steps }: FamilyPlan): Step | undefined {
    if (clusterProblem(provider, groups.cluster)) return undefined;
    const mayGrow = !problem && Date.now() >= this.#gatherer.dueAt;
    return steps.find((step) => this.#mayTry(topicOf(step)) && (mayGrow || !isGrowth(step)));
  }

  /** Returns why the last growth failed, if it has. */
  async #follow({ groups }: Site): Promise<ProviderError | undefined> {
    const operation = this.#operation;
    if (!operation) return undefined;
    const outcome = await groups.provider.outcome?.(operation.id);
    operation.checkAt = Date.now() + backoffMs(++operation.checks, RETRY);
    if (outcome !== 'running') this.#operation = undefined;
    if (!(outcome instanceof ProviderError)) return undefined;
    this.#unseen = undefined;
    return outcome;
  }

  /** Undefined while reads are behind our own last write. */
  async #readAfresh(site: Site, family: FamilyView, plan: FamilyPlan): Promise<FamilyView | undefined> {
    const { groups, context } = site;
    const names = new Set(family.rosters.map(({ group }) => group.name));
    if (this.#unseen) names.add(this.#unseen.name);
    // An earlier attempt, or an earlier operator, may have made a group that no list has shown.
    else if (plan.released.length > 0 || plan.steps.some(({ kind }) => kind === 'create'))
      names.add(nextName(site, family));
    for (const name of names) await groups.read(name);
    this.#setbacks.delete(READ);

    const { name, size = 0, until = 0 } = this.#unseen ?? {};
    if ((groups.named(name)?.size ?? 0) < size && Date.now() < until) return undefined;
    this.#unseen = undefined;
    if (context.cluster.stale) return undefined;
    return viewFamilies(site, Date.now()).find(({ key }) => key === family.key);
  }

  /** Returns whether anything was done. */
  async #act(site: Site, family: FamilyView, plan: FamilyPlan): Promise<boolean> {
    const { notes } = site.groups;
    for (const name of plan.released) notes.tell(name, { released: true });
    for (const { fleetNode, failure } of plan.failed) notes.tell(fleetNode, { failure });
    const planned = this.#next(site, plan);
    if (!planned) return plan.released.length + plan.failed.length > 0;
    if (isGrowth(planned) && callOff(site, plan)) return true;

    const step = isGrowth(planned) ? { ...planned, count: Math.min(planned.count, this.#stride) } : planned;
    const name = groupOf(step) || nextName(site, family);
    const noteRemovals = (accepted: boolean) => {
      for (const { id } of 'members' in step ? step.members : [])
        for (const { metadata } of site.context.cluster.fleetNodes.byIndex('member', id))
          notes.sent(metadata.name, accepted, Date.now());
    };
    try {
      const { operation } = await write(site, family, step, name);
      noteRemovals(true);
      this.#setbacks.delete(topicOf(step));
      if (isGrowth(step)) this.#grew(site, name, step.count + (step.kind === 'grow' ? step.from : 0), operation);
      if (isGrowth(step) && step.count === plan.unplaced.length) this.#stride = Infinity;
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      if (error.outcome === 'unknown') noteRemovals(false);
      this.#refused(site, plan, step, error);
      if (error.kind === 'busy') await site.groups.readCluster();
      return true;
    }
    await site.groups.read(name);
    return true;
  }

  #grew({ context, groups }: Site, name: string, size: number, operation: string | undefined): void {
    const now = Date.now();
    this.#unseen = { name, size, until: now + context.settings.launchGrace };
    if (operation !== undefined && groups.provider.outcome)
      this.#operation = { id: operation, checks: 0, checkAt: now + RETRY.firstMs };
  }

  #refused(site: Site, plan: FamilyPlan, step: Step, error: ProviderError): void {
    if (!isGrowth(step)) return this.#setBack(site, topicOf(step), error);
    if (error.kind === 'unavailable') this.#unexplained += 1;
    const next = afterRefusal(error, step.count, this.#unexplained);
    if (next === 'retry') return this.#setBack(site, topicOf(step), error);
    this.#unexplained = 0;
    this.#stride = next === 'halve' ? Math.floor(step.count / 2) : Infinity;
    if (next === 'give-up') for (const name of plan.unplaced) site.groups.notes.tell(name, { failure: error });
  }

  #setBack({ provider }: Site, topic: string, error: ProviderError): void {
    const before = this.#setbacks.get(topic);
    const count = (before?.count ?? 0) + 1;
    const problem =
      error.kind === 'busy'
        ? { reason: 'GroupBusy', message: aboutCloud(provider, error.message) }
        : cloudProblem(provider, error);
    this.#setbacks.set(topic, {
      count,
      retryAt: Date.now() + (error.retryAfterMs ?? backoffMs(count, RETRY)),
      // Messages carry request ids; keeping the first keeps statuses from being rewritten at each retry.
      problem: before?.problem.reason === problem.reason ? before.problem : problem,
    });
  }

  /** Tells each FleetNode that waits for a write what that waits for. */
  #explain({ context, provider, groups, problem }: Site, family: FamilyView, plan: FamilyPlan): void {
    const topics = new Set(plan.steps.map(topicOf));
    for (const topic of this.#setbacks.keys()) if (topic !== READ && !topics.has(topic)) this.#setbacks.delete(topic);
    const general = clusterProblem(provider, groups.cluster) ?? this.#setbacks.get(READ)?.problem;
    const setbackOf = (steps: Step[]) => steps.map((step) => this.#setbacks.get(topicOf(step))).find(Boolean)?.problem;

    const unplaced = new Set(plan.unplaced);
    const lockOfStuck = family.rosters.map(({ group, stuck }) => stuck && plan.blocked.get(group.name)).find(Boolean);
    const forSlot = problem ?? setbackOf(plan.steps.filter(isGrowth)) ?? [...plan.blocked.values()][0];
    for (const name of [...family.waiting, ...family.withdrawn])
      groups.notes.tell(name, { waiting: general ?? (unplaced.has(name) ? forSlot : lockOfStuck || undefined) });

    for (const { group } of family.rosters) {
      const waiting =
        general ?? plan.blocked.get(group.name) ?? setbackOf(plan.steps.filter((step) => groupOf(step) === group.name));
      for (const { metadata } of context.cluster.fleetNodes.byIndex('group', group.name))
        if (metadata.deletionTimestamp) groups.notes.tell(metadata.name, { waiting });
    }
  }
}

/** Returns whether the limits forbid the growth. */
function callOff({ context, groups }: Site, { unplaced }: FamilyPlan): boolean {
  const fleetNodes = unplaced.flatMap((name) => context.cluster.fleetNodes.get(name) ?? []);
  const failure = whyCalledOff(context, fleetNodes, Date.now());
  if (failure) for (const name of unplaced) groups.notes.tell(name, { failure });
  return failure !== undefined;
}

/** The ledger repeats a write whose outcome is unknown, so that no member is given to two FleetNodes. */
async function bind({ context, provider, groups }: Site, { bindings }: FamilyPlan): Promise<RecheckAt> {
  const writes = bindings.map(async ({ fleetNode: name, group, id }) => {
    const fleetNode = context.cluster.fleetNodes.get(name);
    if (!fleetNode) return;
    groups.notes.forget(name);
    const send = () => setMarks(context, fleetNode, { instanceId: id, group });
    await context.ledger.write(`${name}/binding`, { pool: bindingsOf(provider), reserves: undefined, send });
  });
  for (const result of await Promise.allSettled(writes)) if (result.status === 'rejected') throw result.reason;
  return Date.now();
}

/** What the ledger files a cloud's bindings under. No pool can have such a name. */
export const bindingsOf = (provider: string) => `bindings/${provider}`;
