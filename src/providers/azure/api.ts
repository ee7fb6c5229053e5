import type { AccessToken } from '../access-token.js';
import type { ProviderContext } from '../contract.js';
import { unavailable } from '../errors.js';
import { callJson, type JsonCall } from '../json.js';
import { Budgets } from './budgets.js';
import { endpointOf } from './endpoints.js';
import { NotFound, refusalOf } from './errors.js';
import { tokenFor } from './identity.js';
import type { Page } from './wire.js';

export const AKS_VERSION = { 'api-version': '2026-03-01' };
const MOST_PAGES = 1000;

type Passed = 'operation' | 'limiter' | 'query' | 'body' | 'schema' | 'onHeaders' | 'deadlineMs';

export interface Request<T> extends Pick<JsonCall<T>, Passed> {
  /** Default: Resource Manager. The price list takes no credentials. */
  service?: 'azure-prices';
  method?: JsonCall<T>['method'];
  /** A resource id, or a whole URL that Azure gave. */
  path: string;
  headers?: Record<string, string>;
}

export class Api {
  readonly budgets: Budgets;
  readonly #context: ProviderContext;
  readonly #token: AccessToken;

  constructor(context: ProviderContext) {
    this.budgets = new Budgets(context.quotaFactor);
    this.#context = context;
    this.#token = tokenFor(context);
  }

  async call<T>({ service, method = 'GET', path, headers, ...request }: Request<T>): Promise<T> {
    const base = endpointOf(this.#context.endpoints, service ?? 'azure');
    const url = path.startsWith('/') ? `${base}${path}` : path;
    if (!URL.canParse(url) || new URL(url).origin !== new URL(base).origin) {
      const message = `Azure's link for ${request.operation} leads away from ${base}, and is not followed`;
      throw unavailable(message);
    }
    const token = service ? undefined : await this.#token.get();
    return callJson(this.#context, {
      ...request,
      cloud: 'Azure',
      method,
      url,
      headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
      refusal: (status, body, answerHeaders) => {
        if (token && status === 401) this.#token.refused(token);
        return refusalOf(status, body, answerHeaders, token ? [token] : []);
      },
    });
  }

  /** A page may be short or empty and still have a sequel. */
  async list<T>(request: Request<Page<T>>): Promise<T[]> {
    let page = await this.call(request);
    const items = [...page.items];
    for (let count = 1; page.next && count < MOST_PAGES; count++) {
      page = await this.call({ ...request, path: page.next, query: {} });
      items.push(...page.items);
    }
    if (!page.next) return items;
    throw unavailable(`Azure's answer to ${request.operation} does not end`);
  }
}

/** For `catch`: turns Azure's "not found" into undefined. */
export function ifMissing(error: unknown): undefined {
  if (!(error instanceof NotFound)) throw error;
}
