import { SECOND } from '../../model/duration.js';
import type { Problem } from '../../model/problem.js';
import type { ProviderError } from '../../model/provider-error.js';

/** How long a drain's last check vouches for a node, and how long a cloud may take to act on a removal. */
const VALID_MS = 30 * SECOND;

/** The group controller's word to a FleetNode. */
export interface Verdict {
  waiting?: Problem;
  /** No machine can be had for it: the cloud's refusal, or why we call the order off. */
  failure?: ProviderError | string;
  /** It has no machine, and none is coming. */
  released?: boolean;
}

/** What the fleetnode and group controllers tell each other, by FleetNode. After a restart each finds it out anew. */
export class Notes {
  readonly #verdicts = new Map<string, Verdict>();
  readonly #removals = new Map<string, { stage: 'drained' | 'removing'; at: number; asked: boolean }>();
  readonly #wake: (fleetNode: string) => void;

  constructor(wake: (fleetNode: string) => void) {
    this.#wake = wake;
  }

  verdict(fleetNode: string): Verdict {
    return this.#verdicts.get(fleetNode) ?? {};
  }

  tell(fleetNode: string, change: Verdict): void {
    const before = this.verdict(fleetNode);
    const after = { ...before, ...change };
    const isSame = after.waiting?.message === before.waiting?.message && after.failure === before.failure;
    if (isSame && after.released === before.released) return;
    this.#verdicts.set(fleetNode, after);
    this.#wake(fleetNode);
  }

  /** Undefined once the note is too old to act on. */
  removal(fleetNode: string, now: number): 'drained' | 'removing' | undefined {
    const note = this.#removals.get(fleetNode);
    return note && now < note.at + VALID_MS ? note.stage : undefined;
  }

  /** A removal has been sent, so the machine being gone is no reason for doubt. */
  wasRemoved(fleetNode: string): boolean {
    return this.#removals.get(fleetNode)?.asked ?? false;
  }

  drained(fleetNode: string, now: number): void {
    this.#removals.set(fleetNode, { stage: 'drained', at: now, asked: this.wasRemoved(fleetNode) });
    this.#wake(fleetNode);
  }

  /** Something came back to the node. */
  undrained(fleetNode: string): void {
    const note = this.#removals.get(fleetNode);
    if (note?.stage === 'drained') note.at = 0;
  }

  /** A removal whose outcome is unknown leaves the node `drained`, and is sent again. */
  sent(fleetNode: string, accepted: boolean, now: number): void {
    const { at = 0 } = this.#removals.get(fleetNode) ?? {};
    this.#removals.set(fleetNode, { stage: accepted ? 'removing' : 'drained', at: accepted ? now : at, asked: true });
  }

  forget(fleetNode: string): void {
    this.#verdicts.delete(fleetNode);
    this.#removals.delete(fleetNode);
  }
}
