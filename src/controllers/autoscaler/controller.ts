// Plans for all autoscaled pools at once, so that no pod is bought for twice. It writes nothing but Events.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { soonest } from '../../model/collections.js';
import { planGrowth, planSavings } from '../../planning/autoscaling/plan.js';
import { Memory, type Round } from '../../planning/autoscaling/round.js';
import type { Work } from '../../planning/work.js';
import { type Context, controllerQueue, type Queues, type RecheckAt } from '../../state/controller.js';
import { ORDER_LASTS_MS } from '../../state/recommendations.js';
import { viewScaling } from '../../state/scaling-view.js';
import { Notifier } from './notices.js';
import { Pacer } from './pacer.js';
import { watchForScaling } from './triggers.js';

const KEY = 'cluster';
/** With the step that is under way, this keeps every pause of the event loop under 50 ms. */
const SLICE_MS = 25;

export function autoscalerController(context: Context): Queues {
  const memory = new Memory();
  const notifier = new Notifier(context);
  const pacer = new Pacer((ms) => queue.addAfter(KEY, ms));
  const queue = controllerQueue(context, { name: 'autoscaler', concurrency: 1 }, async () => {
    const dueAt = pacer.dueAt();
    if (dueAt === undefined || dueAt > Date.now()) return dueAt;
    await pacer.run(() => reconcile(context, memory, notifier));
    return pacer.dueAt();
  });
  watchForScaling(context, pacer, memory);
  return { autoscaler: queue };
}

async function reconcile(context: Context, memory: Memory, notifier: Notifier): Promise<RecheckAt> {
  const { cluster, recommendations } = context;
  if (!cluster.pools.list().some(({ spec }) => spec.autoscaling)) {
    recommendations.advise(new Map());
    return undefined;
  }

  const now = Date.now();
  const snapshot = viewScaling(context, now);
  await nextTurn();
  const round = await inSlices(planGrowth(snapshot, memory));
  placeOrders(context, round);
  await inSlices(planSavings(round));
  placeOrders(context, round);
  recommendations.advise(round.recommendations);

  const untold = notifier.tell(round.notices, now);
  const onOrder = snapshot.pools.some(({ name }) => recommendations.of(name, now).orders.length > 0);
  return soonest(now, [
    round.recheckAt,
    untold,
    onOrder ? Date.now() + ORDER_LASTS_MS : undefined,
    ...snapshot.recheckAt,
  ]);
}

function placeOrders({ recommendations }: Context, round: Round): void {
  for (const [pool, orders] of round.takeOrders()) recommendations.order(pool, orders, Date.now());
}

async function inSlices<T>(work: Work<T>): Promise<T> {
  for (let sliceEndsAt = performance.now() + SLICE_MS; ;) {
    const step = work.next();
    if (step.done) return step.value;
    if (performance.now() < sliceEndsAt) continue;
    await nextTurn();
    sliceEndsAt = performance.now() + SLICE_MS;
  }
}
