export type ErrorKind =
  /** Sold out, or a subnet or placement group is full. */
  | 'capacity'
  | 'quota'
  | 'credentials'
  | 'throttled'
  /** The cloud refuses a setting, such as an unknown image or network. */
  | 'invalid'
  /** Another operation is in the way; the same call will work later. */
  | 'busy'
  /** The cloud failed, did not answer, or answered something that we cannot read. */
  | 'unavailable';

/**
 * How far a refused launch reaches: other launches that share all of these with it would fail too.
 * An empty scope is the whole account. `template` stands for the settings of the pool and of its Fleet.
 */
export type ErrorScope = readonly ('instanceType' | 'family' | 'region' | 'zone' | 'capacityType' | 'template')[];

export interface ErrorFacts {
  kind: ErrorKind;
  /** Default: this type, in this zone, bought this way. */
  scope?: ErrorScope;
  /** `refused` only when the call surely had no effect. Default: `unknown` for `unavailable`, else `refused`. */
  outcome?: 'refused' | 'unknown';
  retryAfterMs?: number;
}

/** The only error that a provider throws. Its message is shown to users, so it never holds a secret. */
export class ProviderError extends Error {
  override readonly name = 'ProviderError';
  readonly kind: ErrorKind;
  readonly scope: ErrorScope;
  readonly outcome: 'refused' | 'unknown';
  readonly retryAfterMs: number | undefined;

  constructor(message: string, facts: ErrorFacts) {
    super(message);
    this.kind = facts.kind;
    this.scope = facts.scope ?? ['instanceType', 'zone', 'capacityType'];
    this.outcome = facts.outcome ?? (facts.kind === 'unavailable' ? 'unknown' : 'refused');
    this.retryAfterMs = facts.retryAfterMs;
  }
}
