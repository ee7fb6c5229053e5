import { status } from '@grpc/grpc-js';
import { type ErrorFacts, ProviderError } from '../../model/provider-error.js';
import { cloudText } from '../call.js';

/** Yandex itself says that the resource does not exist. A proxy's HTTP 404 arrives as UNIMPLEMENTED. */
export class NotFound extends ProviderError {}

const RATE = /too many requests|rate.?limit|requests? (per|rate|limit)|\brps\b/i;
const NO_CAPACITY = /not enough resources|insufficient resources|no (free|available) (ip )?address/i;
const CONFLICT = /conflict|operation|status|state\b|stopped|not running|in progress/i;

/** The codes say little, so the words decide what a shortage is of. */
function shortage(text: string): ErrorFacts {
  if (/address/i.test(text) && NO_CAPACITY.test(text)) return { kind: 'capacity', scope: ['zone', 'template'] };
  if (NO_CAPACITY.test(text)) return { kind: 'capacity', scope: ['family', 'zone', 'capacityType'] };
  // Cores, memory and disks are counted over all platforms, and no shape that is tried later is smaller.
  return { kind: 'quota', scope: /gpu/i.test(text) ? ['family'] : ['template'] };
}

function invalid(text: string): ErrorFacts {
  if (/\b(cores?|memory|fraction|gpus)\b|resources_?spec/i.test(text))
    return { kind: 'invalid', scope: ['instanceType'] };
  if (/platform/i.test(text)) return { kind: 'invalid', scope: ['family', 'zone'] };
  return { kind: 'invalid', scope: /subnet|\bzone\b/i.test(text) ? ['zone', 'template'] : ['template'] };
}

function factsOf(code: status, text: string, write: boolean): ErrorFacts {
  switch (code) {
    case status.UNAUTHENTICATED:
      return { kind: 'credentials', scope: [] };
    case status.PERMISSION_DENIED:
      // A write may lack no more than the right to one subnet, or to public addresses.
      return { kind: 'credentials', scope: write ? ['template'] : [] };
    case status.RESOURCE_EXHAUSTED:
      return !write || RATE.test(text) ? { kind: 'throttled', scope: [] } : shortage(text);
    case status.ALREADY_EXISTS:
    case status.ABORTED:
      return { kind: 'busy' };
    case status.FAILED_PRECONDITION:
      return CONFLICT.test(text) ? { kind: 'busy' } : invalid(text);
    case status.INVALID_ARGUMENT:
    case status.OUT_OF_RANGE:
    case status.NOT_FOUND:
      return write ? invalid(text) : { kind: 'invalid', scope: [] };
    default:
      return NO_CAPACITY.test(text) ? { ...shortage(text), outcome: 'unknown' } : { kind: 'unavailable', scope: [] };
  }
}

export function classify(code: status, text: string, write: boolean, secrets: readonly string[]): ProviderError {
  const message = cloudText(`Yandex: ${text} (${status[code] ?? code})`, secrets);
  return new (code === status.NOT_FOUND ? NotFound : ProviderError)(message, factsOf(code, text, write));
}

/** A VM that could not be made has a message such as `[RESOURCE_EXHAUSTED] The limit on ...`. */
export function creationFailure(text: string): ProviderError | undefined {
  const [, name, rest = ''] = /^\[([A-Z_]+)\]\s*(.*)/s.exec(text) ?? [];
  const code = Object.entries(status).find(([known]) => known === name)?.[1];
  const failure = typeof code === 'number' ? classify(code, rest, true, []) : undefined;
  // Yandex retries by itself, and gets past the other kinds.
  return failure && ['capacity', 'quota', 'invalid', 'credentials'].includes(failure.kind) ? failure : undefined;
}
