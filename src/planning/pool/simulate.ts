// Runs the pool planner to its end, in a world where every launch joins and every drain finishes.
import { byRanks } from '../../model/collections.js';
import { type Allowance, refund, spend } from '../limits.js';
import { planPool } from './plan.js';
import { type Launch, NO_LOAD, type PlanNode, type PoolPlan, type PoolState, type Retirement } from './types.js';

export interface Outcome {
  launched: Launch[];
  removed: (Retirement & { node: PlanNode })[];
  /** Those of today's nodes that stay. */
  kept: PlanNode[];
  /** The plan at rest, which says what is still waited for. */
  last: PoolPlan;
}

/** Pools take turns, and those whose allowances have one owner share that allowance. The clock stands still. */
export function simulate(pools: readonly PoolState[]): Outcome[] {
  const shared = new Map(pools.flatMap(({ allowances }) => allowances.map((one) => [one.owner, one] as const)));
  const runs = pools.map((pool) => new Run(pool, shared));
  for (let moving = true; moving;) moving = runs.map((run) => run.step()).includes(true);
  return runs.map((run) => run.outcome());
}

class Run {
  readonly #start: PoolState;
  readonly #shared: Map<string, Allowance>;
  readonly #launched = new Map<string, Launch>();
  readonly #removed: Outcome['removed'] = [];
  #nodes: PlanNode[];
  #joinFailures: PoolState['joinFailures'];
  #launches = 0;

  constructor(start: PoolState, shared: Map<string, Allowance>) {
    this.#start = start;
    this.#shared = shared;
    this.#joinFailures = start.joinFailures;
    // Oldest first is nearly the planner's own order, which makes each of its sorts cheap.
    this.#nodes = start.nodes.toSorted(
      byRanks(
        (node) => node.createdAt,
        (node) => node.name,
      ),
    );
  }

  /** False when nothing changed. */
  step(): boolean {
    const plan = this.#plan();
    const [drains, reprieves] = [new Set(plan.drains), new Set(plan.reprieves)];
    const before = this.#nodes;
    this.#joinFailures = plan.joinFailures;
    this.#nodes = [];
    for (const node of before) {
      const goes = drains.has(node.name) || (node.draining && !reprieves.has(node.name));
      if (goes) this.#remove(node, plan.retiring.get(node.name));
      else this.#nodes.push(node.draining || this.#isBooting(node) ? ready(node) : node);
    }
    for (const launch of plan.launches) this.#launch(launch);
    return this.#nodes.length !== before.length || this.#nodes.some((node, index) => node !== before[index]);
  }

  outcome(): Outcome {
    return {
      launched: [...this.#launched.values()],
      removed: this.#removed,
      kept: this.#nodes.filter(({ name }) => !this.#launched.has(name)),
      last: this.#plan(),
    };
  }

  #plan(): PoolPlan {
    return planPool({
      ...this.#start,
      nodes: this.#nodes,
      allowances: this.#allowances(),
      joinFailures: this.#joinFailures,
      inspect: (name) => (this.#launched.has(name) ? NO_LOAD : this.#start.inspect(name)),
    });
  }

  #isBooting({ joined, createdAt }: PlanNode): boolean {
    return !joined && this.#start.now < createdAt + this.#start.policy.joinTimeoutMs;
  }

  #launch(launch: Launch): void {
    // Each FleetNode makes way for one launch at most, so only a fault in the planner gets here.
    if (++this.#launches > this.#start.desired + this.#start.nodes.length)
      throw new Error('the pool planner does not come to an end');
    const { labels, usage } = launch.candidate;
    const name = `(new node ${this.#launches})`;
    const { now } = this.#start;
    this.#launched.set(name, launch);
    const replaces = launch.replaces && [launch.replaces.node];
    this.#nodes.push(
      ready({ name, labels, usage, replaces, createdAt: now, phaseSince: now, cordoned: false, deleting: false }),
    );
    this.#account(spend(this.#allowances(), usage));
  }

  #remove(node: PlanNode, retirement: Retirement | undefined): void {
    const why = retirement ?? { cause: node.draining?.cause ?? 'Deleted', detail: 'it is on its way out already' };
    if (!this.#launched.delete(node.name)) this.#removed.push({ ...why, node });
    this.#account(refund(this.#allowances(), node.usage));
  }

  #allowances(): Allowance[] {
    return this.#start.allowances.map((allowance) => this.#shared.get(allowance.owner) ?? allowance);
  }

  #account(allowances: readonly Allowance[]): void {
    for (const allowance of allowances) this.#shared.set(allowance.owner, allowance);
  }
}

function ready(node: Omit<PlanNode, 'phase' | 'accepted' | 'joined' | 'available' | 'nodeReady'>): PlanNode {
  const { draining, untouchable, ...rest } = node;
  return { ...rest, phase: 'READY', accepted: true, joined: true, available: true, nodeReady: true };
}
