import { randomUUID } from 'node:crypto';
import { ProviderError } from '../../model/provider-error.js';
import type { AccessToken } from '../access-token.js';
import type { ProviderContext } from '../contract.js';
import { unavailable } from '../errors.js';
import { NotFound } from './errors.js';
import type { Method, Page } from './methods.js';
import { tokenFor } from './tokens.js';
import { Transport } from './transport.js';

const PAGE_SIZE = 1000;

export class Api {
  readonly #transport: Transport;
  readonly #tokens: AccessToken;
  /** By group name, the last write if its outcome is unknown. */
  readonly #inDoubt = new Map<string, { write: string; key: string }>();

  constructor(context: ProviderContext) {
    this.#transport = new Transport(context);
    this.#tokens = tokenFor(context, this.#transport);
  }

  read<T>(method: Method<T>, request: object): Promise<T> {
    return this.#call(method, request);
  }

  async list<T>(method: Method<Page<T>>, request: object): Promise<T[]> {
    const items: T[] = [];
    const asked = new Set<string>();
    let pageToken = '';
    do {
      asked.add(pageToken);
      const page = await this.read(method, { ...request, pageSize: PAGE_SIZE, pageToken });
      items.push(...page.items);
      pageToken = page.nextPageToken;
    } while (!asked.has(pageToken));
    if (pageToken === '') return items;
    throw unavailable(`Yandex's pages of ${method.path} lead in a circle`);
  }

  /**
   * Only the repeat of a write whose answer was lost shares its key. A key that came from the request alone would have
   * Yandex ignore a later return to the same size, or a new group under an old name.
   */
  async write<T>(group: string, method: Method<T>, request: object): Promise<T> {
    const write = JSON.stringify([method.path, request]);
    const doubted = this.#inDoubt.get(group);
    const key = doubted?.write === write ? doubted.key : randomUUID();
    try {
      const answer = await this.#call(method, request, key);
      this.#inDoubt.delete(group);
      return answer;
    } catch (error) {
      if (error instanceof ProviderError && error.outcome === 'unknown') this.#inDoubt.set(group, { write, key });
      throw error;
    }
  }

  async #call<T>(method: Method<T>, request: object, idempotencyKey?: string): Promise<T> {
    const token = await this.#tokens.get();
    const headers = { authorization: `Bearer ${token}`, ...(idempotencyKey && { 'idempotency-key': idempotencyKey }) };
    try {
      return await this.#transport.call(method, request, {
        headers,
        secret: token,
        write: idempotencyKey !== undefined,
      });
    } catch (error) {
      if (error instanceof ProviderError && error.kind === 'credentials') this.#tokens.refused(token);
      throw error;
    }
  }
}

/** Undefined when Yandex says that the resource does not exist. */
export async function unlessGone<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof NotFound) return undefined;
    throw error;
  }
}
