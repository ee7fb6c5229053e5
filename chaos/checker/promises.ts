import { gitOwnsTheSpec, oneActor, secretsStaySecret } from './conduct.js';
import { drainBeforeDelete } from './drains.js';
import type { Evidence, Violation } from './evidence.js';
import { study, type Study } from './history.js';
import { noDestructionOnDoubt, noLeakNoDuplicate, onlyOurs } from './machines.js';
import { limitsAreHard, noRunaway } from './spending.js';

export interface Finding extends Violation {
  /** Counted from 1. Zero is a failure to converge. */
  promise: number;
}

/** Promise 8 is about what happens in the end, so `settled.ts` judges it: at the start, and at the teardown. */
const PROMISES: [name: string, check?: (run: Study) => Iterable<Violation>][] = [
  ['Convergence'],
  ['No leak, no duplicate', noLeakNoDuplicate],
  ['Only ours', onlyOurs],
  ['No destruction on doubt', noDestructionOnDoubt],
  ['Drain before delete', drainBeforeDelete],
  ['Limits are hard', limitsAreHard],
  ['No runaway', noRunaway],
  ['Git owns the spec', gitOwnsTheSpec],
  ['Any order works'],
  ['Secrets stay secret', secretsStaySecret],
  ['One actor', oneActor],
];

export const titleOf = (promise: number) =>
  promise === 0 ? PROMISES[0][0] : `Promise ${promise} (${PROMISES[promise][0]})`;

export function check(evidence: Evidence): Finding[] {
  const run = study(evidence);
  return PROMISES.flatMap(([, violations], promise) =>
    [...(violations?.(run) ?? [])].map((each) => ({ ...each, promise })),
  );
}
