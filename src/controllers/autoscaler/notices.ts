import { MINUTE, SECOND } from '../../model/duration.js';
import { isUnschedulable } from '../../planning/autoscaling/survey.js';
import type { Notice } from '../../planning/autoscaling/types.js';
import type { Context, RecheckAt } from '../../state/controller.js';
import { PODS } from '../../state/resources.js';

/** Thousands of pods can be stuck for one reason, and their Events must not crowd out all others. */
const MOST_PER_PLAN = 100;
const NEXT_BATCH_MS = 2 * SECOND;
/** A message has figures in it that change. The API server keeps an Event for an hour. */
const REWORD_AFTER_MS = MINUTE;
const REPEAT_AFTER_MS = 30 * MINUTE;

/** Tells pods why no node is coming, once the scheduler has said that none of those that exist will do. */
export class Notifier {
  readonly #context: Context;
  #told = new Map<string, { reason: string; message: string; at: number }>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** Returns when to go on, if some pods have not been told yet. */
  tell(notices: readonly Notice[], now: number): RecheckAt {
    const before = this.#told;
    this.#told = new Map();
    let left = MOST_PER_PLAN;
    for (const { pods, reason, message } of notices) {
      for (const pod of pods) {
        const { uid } = pod.metadata;
        if (this.#told.has(uid) || !isUnschedulable(pod)) continue;
        const last = before.get(uid);
        const quietMs = last?.message === message ? REPEAT_AFTER_MS : last?.reason === reason ? REWORD_AFTER_MS : 0;
        const due = now >= (last?.at ?? 0) + quietMs && left-- > 0;
        if (due) this.#context.events.record(PODS, pod, { type: 'Warning', reason, message });
        const told = due ? { reason, message, at: now } : last;
        if (told) this.#told.set(uid, told);
      }
    }
    return left < 0 ? now + NEXT_BATCH_MS : undefined;
  }
}
