import { z } from 'zod';
import type { Logger } from '../telemetry/logger.js';
import { ApiError, isStatus, toApiError } from './api-error.js';
import type { KubeClient, Selection } from './client.js';
import { isNewer, pathOf, type KubeObject, type Resource } from './resource.js';
import { backoffMs, pause, type BackoffRange } from './timing.js';
import { DeadlineError } from './transport.js';

export interface WatchTiming {
  /** The server is asked to end each watch after this long. Resuming is cheap, and a stall cannot outlast it. */
  watchSeconds: number;
  /** How much longer we wait before we call the watch stalled. */
  graceMs: number;
  /** A silent watch counts as working once it has been open this long. */
  settleMs: number;
  backoff: BackoffRange;
}

const DEFAULT_TIMING: WatchTiming = {
  watchSeconds: 55,
  graceMs: 5_000,
  settleMs: 1_000,
  backoff: { firstMs: 200, maxMs: 10_000 },
};

const watchEvent = z.object({
  type: z.enum(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK', 'ERROR']),
  object: z.unknown(),
});
const versioned = z.object({ metadata: z.object({ resourceVersion: z.string() }) });

/** Where a ListWatch delivers raw objects. */
export interface Sink {
  /** A list that fails is dropped without a `commit`. */
  beginList(): { add(raw: unknown): void; commit(version: string): void };
  event(raw: unknown, deleted: boolean): void;
  bookmark(version: string): void;
}

export interface ListWatchOptions extends Selection {
  logger: Logger;
  timing?: Partial<WatchTiming>;
}

/** Lists once, then watches from there, and recovers from whatever the server or the network does. */
export class ListWatch {
  readonly #client: KubeClient;
  readonly #resource: Resource<KubeObject>;
  readonly #options: ListWatchOptions;
  readonly #timing: WatchTiming;
  readonly #sink: Sink;
  #version: string | undefined;
  #mustList = true;
  #failures = 0;
  #failingSince: number | undefined;
  #lastHeard = Date.now();

  constructor(client: KubeClient, resource: Resource<KubeObject>, options: ListWatchOptions, sink: Sink) {
    this.#client = client;
    this.#resource = resource;
    this.#options = options;
    this.#timing = { ...DEFAULT_TIMING, ...options.timing };
    this.#sink = sink;
  }

  /** Everything up to this resource version has been delivered. */
  get version(): string | undefined {
    return this.#version;
  }

  get failingSince(): number | undefined {
    return this.#failingSince;
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        if (this.#failures > 0 && !this.#mustList) this.#mustList = await this.#serverWentBack(signal);
        if (this.#mustList) await this.list(signal);
        await this.#watch(signal);
      } catch (error) {
        if (!signal.aborted) await pause(this.#noteFailure(error), signal);
      }
    }
  }

  async list(signal: AbortSignal): Promise<void> {
    const list = this.#sink.beginList();
    let version = '';
    for await (const page of this.#client.pages(this.#resource, this.#options, { signal })) {
      for (const item of page.items) list.add(item);
      version = page.resourceVersion;
    }
    this.#version = version;
    this.#mustList = false;
    list.commit(version);
  }

  /** After etcd is restored from a backup, a watch from our version is accepted and then stays silent. */
  async #serverWentBack(signal: AbortSignal): Promise<boolean> {
    for await (const page of this.#client.pages(this.#resource, this.#options, { limit: 1, signal })) {
      return isNewer(this.#version ?? '', page.resourceVersion);
    }
    return true;
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { namespace, labelSelector, fieldSelector } = this.#options;
    const { watchSeconds, graceMs, settleMs } = this.#timing;
    const query = {
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.#version,
      timeoutSeconds: String(watchSeconds),
      labelSelector,
      fieldSelector,
    };
    const path = pathOf(this.#resource, namespace);
    let settling: NodeJS.Timeout | undefined;
    let settled = false;
    const settle = () => {
      settled = true;
      this.#failures = 0;
      this.#failingSince = undefined;
    };
    try {
      await this.#client.transport.stream(
        { method: 'GET', path, query, signal, timeoutMs: watchSeconds * 1000 + graceMs },
        {
          onOpen: () => {
            this.#lastHeard = Date.now();
            settling = setTimeout(settle, settleMs);
          },
          onValue: (value) => this.#deliver(value),
        },
      );
    } finally {
      clearTimeout(settling);
    }
    if (!settled) throw new Error('The API server closed the watch at once');
  }

  #deliver(value: unknown): void {
    const { type, object } = watchEvent.parse(value);
    if (type === 'ERROR') throw toApiError(500, object);
    this.#version = versioned.parse(object).metadata.resourceVersion;
    this.#lastHeard = Date.now();
    this.#failingSince = undefined;
    if (type === 'BOOKMARK') this.#sink.bookmark(this.#version);
    else this.#sink.event(object, type === 'DELETED');
  }

  /** Returns how long to wait. */
  #noteFailure(error: unknown): number {
    // Resuming would only bring the same unreadable line again.
    const garbled = error instanceof SyntaxError || error instanceof z.ZodError;
    const expired = isStatus(error, 410);
    this.#mustList ||= expired || garbled;
    this.#failingSince ??= error instanceof DeadlineError ? this.#lastHeard : Date.now();
    this.#failures++;
    const level = expired && this.#failures === 1 ? 'debug' : 'warn';
    this.#options.logger[level]({ err: error, kind: this.#resource.kind }, 'Cannot watch; trying again');
    const asked = error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0;
    return Math.max(backoffMs(this.#failures, this.#timing.backoff), asked);
  }
}
