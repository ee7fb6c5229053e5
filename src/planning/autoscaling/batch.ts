// The scheduler fills a node that opens alone with the average mix of pods, which wastes its CPU or its memory. Given
// all the nodes of a purchase at once, it sends each pod where it balances best, much as the plan did.
import { TAINTS } from '../../crds/names.js';
import { SECOND } from '../../model/duration.js';
import { isReady, type Node } from '../../model/kubernetes.js';
import { pendingStartupTaint } from '../node-shape.js';

/** With fewer pods than this, a purchase has too little to gain from being made for the scheduler's habits. */
export const LEAST_BURST = 50;
const MOST_IN_BATCH = 50;
const LONGEST_HOLD_MS = 15 * SECOND;

/** A large purchase is dealt out like cards, so that each batch has the same mix of nodes. */
export const batchOf = (index: number, nodes: number, now: number) =>
  `${now.toString(36)}-${index % Math.ceil(nodes / MOST_IN_BATCH)}`;

export const isClosed = ({ spec }: Node) => spec.taints.some(({ key }) => key === TAINTS.unregistered);

/** A template's startup taints are not waited for: what lifts them may not tolerate ours. */
export function isUp(node: Node | undefined): boolean {
  if (!node || !isReady(node)) return false;
  const taints = node.spec.taints.filter(({ key }) => key !== TAINTS.unregistered);
  return pendingStartupTaint({ ...node, spec: { taints } }) === undefined;
}

/** `batch` has an entry for each machine that is still expected. Once one has opened, all do. */
export function waitsForBatch(batch: readonly (Node | undefined)[], upForMs: number): boolean {
  return upForMs < LONGEST_HOLD_MS && !batch.every(isUp) && batch.every((node) => !node || isClosed(node));
}

const LEAST_BEING_BOUND = 10;
const LONGEST_TOP_UP_WAIT_MS = 5 * SECOND;

/** While the scheduler fills new nodes, each plan finds a few more pods left over. They are cheaper bought for at once. */
export class TopUps {
  #waitingSince: number | undefined;

  /** Until when the purchase waits, if it does. `beingBound` counts the pending pods that have room on a Ready node. */
  waitUntil(homeless: number, beingBound: number, now: number): number | undefined {
    const until = (this.#waitingSince ?? now) + LONGEST_TOP_UP_WAIT_MS;
    const waits = homeless > 0 && homeless < LEAST_BURST && beingBound >= LEAST_BEING_BOUND && now < until;
    this.#waitingSince = waits ? (this.#waitingSince ?? now) : undefined;
    return waits ? until : undefined;
  }
}
