import { setMaxListeners } from 'node:events';
import { SECOND } from '../model/duration.js';
import { ProviderError } from '../model/provider-error.js';
import type { CloudCall, ProviderContext } from './contract.js';
import { unavailable } from './errors.js';
import type { Limiter } from './limiter.js';

export interface Call {
  /** The cloud, as messages name it. */
  cloud: string;
  operation: string;
  write: boolean;
  /** Served first by the limiter. Default: writes are. Set it on a read that a write waits for. */
  urgent?: boolean;
  limiter: Limiter;
  deadlineMs?: number;
}

export type CallContext = Pick<ProviderContext, 'signal' | 'beforeWrite' | 'onCall'>;

/** Makes one call, by any transport: within the rate limit, with a deadline, counted, and failing with a ProviderError. */
export async function callCloud<T>(
  context: CallContext,
  call: Call,
  send: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const asked = performance.now();
  let sent: number | undefined;
  let result: CloudCall['result'] = 'ok';
  try {
    await call.limiter.take(call.urgent ?? call.write, context.signal);
    context.signal.throwIfAborted();
    if (call.write) context.beforeWrite();
    sent = performance.now();
    const answer = await withDeadline(context.signal, call.deadlineMs ?? 30 * SECOND, send);
    call.limiter.succeeded();
    return answer;
  } catch (cause) {
    const error = sent === undefined ? unsent(call, cause) : failed(call, cause);
    result = error.kind;
    throw error;
  } finally {
    const now = performance.now();
    const [seconds, waitedSeconds] = [(now - (sent ?? now)) / SECOND, ((sent ?? now) - asked) / SECOND];
    context.onCall({ operation: call.operation, result, seconds, waitedSeconds });
  }
}

/** On Node 20, `AbortSignal.any` leaks for as long as its longest-lived source, which here is the process. */
async function withDeadline<T>(stop: AbortSignal, ms: number, send: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = () => controller.abort();
  const timer = setTimeout(() => controller.abort(new DOMException('', 'TimeoutError')), ms);
  setMaxListeners(0, stop);
  stop.addEventListener('abort', abort);
  try {
    return await send(controller.signal);
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', abort);
  }
}

function unsent({ cloud, operation }: Call, cause: unknown): ProviderError {
  if (cause instanceof ProviderError) return cause;
  const reason = cause instanceof Error ? cause.message : 'the operator is stopping';
  return new ProviderError(`${operation} was not sent to ${cloud}: ${reason}`, {
    kind: 'unavailable',
    scope: [],
    outcome: 'refused',
  });
}

function failed({ cloud, operation, limiter }: Call, cause: unknown): ProviderError {
  if (!(cause instanceof ProviderError)) {
    return unavailable(`${cloud} did not answer ${operation} (${codeOf(cause)})`);
  }
  if (cause.kind !== 'throttled') return cause;
  const retryAfterMs = limiter.throttled(cause.retryAfterMs);
  return new ProviderError(cause.message, { kind: 'throttled', scope: cause.scope, retryAfterMs });
}

/** A transport's message may quote the request's headers, so only its code is passed on. */
function codeOf(error: unknown): string {
  if (!(error instanceof Error)) return 'unknown error';
  if (error.cause instanceof Error) return codeOf(error.cause);
  return 'code' in error && typeof error.code === 'string' ? error.code : error.name;
}

/** A cloud's own words, fit to show: one bounded line, without these secrets or any join token. */
export function cloudText(text: string, secrets: readonly string[]): string {
  return secrets
    .reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text)
    .replaceAll(/\b[a-z0-9]{6}\.[a-z0-9]{16}\b/g, '[hidden]')
    .replaceAll(/[\p{Cc}\s]+/gu, ' ')
    .trim()
    .slice(0, 400);
}
