export type RefusalKind = 'sold-out' | 'quota' | 'not-offered' | 'unauthorized' | 'throttled' | 'unavailable';

/** A "no" from the simulated cloud, which each front puts into its own cloud's words. */
export class Refusal extends Error {
  readonly kind: RefusalKind;

  constructor(kind: RefusalKind) {
    super(`the simulated cloud refused: ${kind}`);
    this.kind = kind;
  }
}

/** The call took effect, and the front must drop the connection instead of answering. */
export class LostResponse extends Error {}
