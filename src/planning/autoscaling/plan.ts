import type { Work } from '../work.js';
import { type Memory, Round } from './round.js';
import { scaleDown } from './scale-down.js';
import { scaleUp } from './scale-up.js';
import { surveyOf } from './survey.js';
import { swapForCheaper } from './swap.js';
import type { Snapshot } from './types.js';

const STARVED = {
  reason: 'NoNodeLaunched',
  message:
    'No new node would help: a DaemonSet pod runs only on its own node. A higher priority lets it make room there',
};

/** The first half of a plan: what to buy and what to take back. It can be acted on before the second is made. */
export function* planGrowth(snapshot: Snapshot, memory: Memory): Work<Round> {
  const survey = yield* surveyOf(snapshot, memory.allocatables);
  memory.futility.update(survey, snapshot.edition);
  memory.calm.update(snapshot.machines, snapshot.now);
  const round = new Round(survey, snapshot.pools, memory);
  round.notices.push({ pods: survey.starved, ...STARVED });
  yield* scaleUp(round);
  return round;
}

/** The second half: what to remove or swap. It uses the same model as the first, so neither undoes the other. */
export function* planSavings(round: Round): Work<void> {
  const expected = new Set(round.expecting);
  const undo = round.survey.simulation.checkpoint();
  const involved = yield* scaleDown(round);
  undo();
  for (const host of round.expecting) if (!expected.has(host)) round.expecting.delete(host);
  yield* swapForCheaper(round, involved);
}
