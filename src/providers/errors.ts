import { type ErrorFacts, type ErrorScope, ProviderError } from '../model/provider-error.js';

/** What is not understood is laid at the narrowest door, so that everything else is still tried. */
export const THIS_LAUNCH: ErrorScope = ['instanceType', 'zone', 'capacityType', 'template'];

/** An error that keeps the cloud's own code, for the provider that made the call. */
export class CodedError extends ProviderError {
  readonly code: string;

  constructor(message: string, facts: ErrorFacts, code: string) {
    super(message, facts);
    this.code = code;
  }
}

export const hasCode = (error: unknown, code: string) => error instanceof CodedError && error.code === code;

export const badCredentials = (message: string) => new ProviderError(message, { kind: 'credentials', scope: [] });

/** The cloud gave no answer, or one that cannot be used. */
export const unavailable = (message: string) => new ProviderError(message, { kind: 'unavailable', scope: [] });

/** An answer without the cloud's error body came from something in between, and says nothing about the resource. */
export function bareRefusal(cloud: string, status: number): ProviderError {
  const kind = status === 429 ? 'throttled' : status === 401 ? 'credentials' : 'unavailable';
  return new ProviderError(`${cloud} answered HTTP ${status}`, { kind, scope: [] });
}
