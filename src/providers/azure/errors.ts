import { SECOND } from '../../model/duration.js';
import { type ErrorFacts, ProviderError } from '../../model/provider-error.js';
import { cloudText } from '../call.js';
import { THIS_LAUNCH } from '../errors.js';
import { type Fault, faultBody } from './wire.js';

/** Azure itself says that the resource does not exist, or one that it belongs to. */
export class NotFound extends ProviderError {}

/** A code and its message are tried as one line, since several causes share `OperationNotAllowed`. */
const CAUSES: [RegExp, ErrorFacts][] = [
  [/^EtagMismatch|operation.* in progress|in progress .*operation|in a stopped state/i, { kind: 'busy' }],
  [/(spot|low ?priority) ?cores.* quota/i, { kind: 'quota', scope: ['capacityType'] }],
  // Even the regional quota may have room for a smaller size.
  [/^\w*Quota|exceeding approved .* quota/i, { kind: 'quota', scope: ['instanceType', 'capacityType'] }],
  [/^(\w*AllocationFailed|Overconstrained\w*|SkuNotAvailable) /, { kind: 'capacity' }],
  [/^(SubnetIsFull|InsufficientSubnetSize) /, { kind: 'capacity', scope: ['template'] }],
  // The permission that is lacking is on something that the template names.
  [/^LinkedAuthorizationFailed /, { kind: 'invalid', scope: ['template'] }],
];

/** The real cause may be nested under a general one, so the innermost come first. */
const unfold = (fault: Fault): Fault[] => [...(fault.details ?? []).flatMap(unfold), fault];

function read(fault: Fault, secrets: readonly string[]): { message: string; facts: ErrorFacts | undefined } {
  const causeOf = ({ code, message }: Fault) => CAUSES.find(([pattern]) => pattern.test(`${code} ${message}`))?.[1];
  const faults = unfold(fault);
  const telling = faults.find(causeOf) ?? faults.find(({ code }) => code !== 'Unspecified') ?? fault;
  return { message: cloudText(`Azure: ${telling.code}: ${telling.message ?? ''}`, secrets), facts: causeOf(telling) };
}

export function refusalOf(status: number, body: unknown, headers: Headers, secrets: readonly string[]): ProviderError {
  const fault = faultBody.safeParse(body).data;
  const { message, facts } = fault
    ? read(fault, secrets)
    : { message: `Azure answered HTTP ${status}`, facts: undefined };
  const error = (known: ErrorFacts) => new ProviderError(message, known);
  if (status === 429)
    return error({
      kind: 'throttled',
      scope: [],
      retryAfterMs: Number(headers.get('retry-after')) * SECOND || undefined,
    });
  if (status === 401) return error({ kind: 'credentials', scope: [] });
  if (status === 412) return error({ kind: 'busy' });
  // Without Azure's own body it came from something in between, and says nothing about the resource.
  if (!fault || status >= 500 || status === 408) return error({ kind: 'unavailable', scope: [] });
  if (facts) return error(facts);
  if (status === 404) return new NotFound(message, { kind: 'invalid', scope: THIS_LAUNCH });
  if (fault.code === 'AuthorizationFailed') return error({ kind: 'credentials', scope: [] });
  return error(status === 409 ? { kind: 'busy' } : { kind: 'invalid', scope: THIS_LAUNCH });
}

/** Why a write that was accepted came to nothing. */
export function lateFailure(fault: Fault): ProviderError {
  const { message, facts = { kind: 'unavailable', scope: THIS_LAUNCH } } = read(fault, []);
  return new ProviderError(message, { ...facts, outcome: 'refused' });
}
