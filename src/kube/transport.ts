import { once } from 'node:events';
import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';
import { ApiError, isStatus, isThrottled, toApiError } from './api-error.js';
import { pause } from './timing.js';

export { ApiError, isStatus };

const MAX_IN_FLIGHT = 64;
const DEFAULT_TIMEOUT_MS = 30_000;
/** Shorter than the idle limits of API servers and load balancers, so that a write rarely meets a closing socket. */
const IDLE_SOCKET_MS = 30_000;
const MAX_ATTEMPTS = 4;
const LONGEST_RETRY_WAIT_MS = 4_000;

export interface Connection {
  /** May end in a path prefix. */
  server: string;
  /** The namespace of the kubeconfig's context, or of the pod. */
  namespace: string;
  /** Headers, TLS options and, behind a proxy, the agent. Asked for on every request, because credentials rotate. */
  requestOptions(): Promise<RequestOptions>;
}

/** `ca` is PEM. */
export function tokenConnection(options: { server: string; ca?: string | Buffer; token: string }): Connection {
  const { server, ca, token } = options;
  return {
    server,
    namespace: 'default',
    requestOptions: () => Promise.resolve({ ca, headers: { Authorization: `Bearer ${token}` } }),
  };
}

export interface TransportOptions {
  userAgent: string;
  /** Called once the socket is ready, just before a write leaves. If it throws, nothing is sent. */
  beforeWrite?: () => void;
}

export interface ApiRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  body?: unknown;
  contentType?: string;
  /** For one attempt, from leaving the queue to the last byte. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Sent once, past the queue and past `beforeWrite`: the election is what gives the right to write. */
  election?: boolean;
}

export class DeadlineError extends Error {
  override readonly name = 'DeadlineError';
}

/** The server closed a kept-alive socket as we used it. */
class StaleSocketError extends Error {
  override readonly name = 'StaleSocketError';
}

/** JSON over HTTP to one API server, on kept-alive connections. */
export class Transport {
  readonly #connection: Connection;
  readonly #options: TransportOptions;
  readonly #server: URL;
  readonly #protocol: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #queue = pLimit(MAX_IN_FLIGHT);
  readonly #open = new Set<AbortController>();
  #closed = false;

  constructor(connection: Connection, options: TransportOptions) {
    this.#connection = connection;
    this.#options = options;
    this.#server = new URL(connection.server);
    this.#protocol = this.#server.protocol === 'http:' ? http : https;
    this.#agent = new this.#protocol.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });
  }

  /** Resolves to the parsed body. A refusal is an ApiError; after any other error a write may have taken effect. */
  async request(request: ApiRequest): Promise<unknown> {
    const send = () => this.#exchange(request, async (response) => parseAnswer(await text(response)));
    if (request.election) return send();
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#queue(send);
      } catch (error) {
        const waitMs = retryWaitMs(request, error, attempt);
        if (waitMs === undefined) throw error;
        await pause(waitMs, request.signal);
      }
    }
  }

  /** Reads one JSON value a line until the server ends the response. Never queued and never retried. */
  async stream(request: ApiRequest, listener: { onOpen(): void; onValue(value: unknown): void }): Promise<void> {
    await this.#exchange(request, async (response) => {
      listener.onOpen();
      let unfinished = '';
      for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
        const lines = chunk.split('\n');
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop() ?? '';
        for (const line of lines) if (line !== '') listener.onValue(parseAnswer(line));
        // A backlog would otherwise be read to its end before any timer fires, the Lease's included.
        await nextTurn();
      }
    });
  }

  /** Fails every open, queued and later request. */
  close(): void {
    this.#closed = true;
    for (const exchange of this.#open) exchange.abort(new Error('The Kubernetes client is closed'));
    this.#agent.destroy();
  }

  async #exchange<T>(request: ApiRequest, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    if (this.#closed) throw new Error('The Kubernetes client is closed');
    const { method, path, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = request;
    signal?.throwIfAborted();
    const exchange = new AbortController();
    const cancel = () => exchange.abort(signal?.reason);
    const deadline = setTimeout(() => {
      exchange.abort(new DeadlineError(`${method} ${path} did not finish within ${Math.round(timeoutMs)} ms`));
      this.#dropIdleSockets();
    }, timeoutMs);
    signal?.addEventListener('abort', cancel);
    this.#open.add(exchange);
    try {
      const response = await this.#send(request, exchange.signal);
      const status = response.statusCode ?? 0;
      if (status >= 200 && status < 300) return await read(response);
      throw toApiError(status, parseJson(await text(response)), response.headers['retry-after']);
    } catch (error) {
      throw exchange.signal.aborted ? exchange.signal.reason : error;
    } finally {
      clearTimeout(deadline);
      signal?.removeEventListener('abort', cancel);
      this.#open.delete(exchange);
    }
  }

  async #send(request: ApiRequest, signal: AbortSignal): Promise<IncomingMessage> {
    // A credential plugin is a program, and may hang.
    const credentials = await Promise.race([this.#connection.requestOptions(), once(signal, 'abort').then(() => ({}))]);
    signal.throwIfAborted();
    const body = request.body === undefined ? undefined : JSON.stringify(request.body);
    const outgoing = this.#prepare(request, credentials, body);
    return new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => {
        outgoing.destroy();
        reject(signal.reason);
      });
      outgoing.on('response', resolve).on('error', (error: NodeJS.ErrnoException) => {
        const stale = outgoing.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
        reject(stale ? new StaleSocketError(`The API server closed the connection (${error.code})`) : error);
      });
      whenConnected(outgoing, () => {
        try {
          if (request.method !== 'GET' && !request.election) this.#options.beforeWrite?.();
          outgoing.end(body);
        } catch (error) {
          reject(error);
          outgoing.destroy();
        }
      });
    });
  }

  #prepare(request: ApiRequest, credentials: RequestOptions, body: string | undefined): ClientRequest {
    const query = new URLSearchParams();
    for (const [name, value] of Object.entries(request.query ?? {})) if (value) query.set(name, value);
    const outgoing = this.#protocol.request(this.#server, {
      ...credentials,
      agent: credentials.agent ?? this.#agent,
      method: request.method,
      path: this.#server.pathname.replace(/\/$/, '') + request.path + (query.size > 0 ? `?${query.toString()}` : ''),
    });
    outgoing.setHeader('Accept', 'application/json').setHeader('User-Agent', this.#options.userAgent);
    if (body !== undefined) {
      outgoing.setHeader('Content-Type', request.contentType ?? 'application/json');
      outgoing.setHeader('Content-Length', Buffer.byteLength(body));
    }
    return outgoing;
  }

  /** When one connection has gone silent the idle ones have too, most likely, and each would cost a deadline. */
  #dropIdleSockets(): void {
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
  }
}

function whenConnected(outgoing: ClientRequest, send: () => void): void {
  outgoing.once('socket', (socket) => {
    if (socket.connecting) socket.once('encrypted' in socket ? 'secureConnect' : 'connect', send);
    else send();
  });
}

/** A write is repeated only when the server surely did not act on it. */
function retryWaitMs({ method }: ApiRequest, error: unknown, attempt: number): number | undefined {
  if (attempt >= MAX_ATTEMPTS) return undefined;
  if (method === 'GET' && error instanceof StaleSocketError) return 0;
  if (!isStatus(error, 429) || (method !== 'GET' && !isThrottled(error))) return undefined;
  const waitMs = error.retryAfterMs ?? 250 * attempt;
  return waitMs <= LONGEST_RETRY_WAIT_MS ? waitMs : undefined;
}

/** JSON.parse quotes its input when it fails, and the input may be a Secret. */
function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

function parseAnswer(body: string): unknown {
  const value = parseJson(body);
  if (value === undefined) throw new SyntaxError('The API server sent something that is not JSON');
  return value;
}
