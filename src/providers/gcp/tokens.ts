import { sign } from 'node:crypto';
import { z } from 'zod';
import { MINUTE, SECOND } from '../../model/duration.js';
import { ProviderError } from '../../model/provider-error.js';
import { cloudText } from '../call.js';
import type { ProviderContext } from '../contract.js';
import { callJson, type JsonCall } from '../json.js';
import { Limiter } from '../limiter.js';
import { endpointOf, ENDPOINTS } from './endpoints.js';
import { identityOf, readCredential, type Identity } from './identity.js';

const SCOPE = 'https://www.googleapis.com/auth/cloud-platform';
/** The metadata server hands out the same token until five minutes before its end. */
const RENEW_BEFORE_MS = 3 * MINUTE;
/** Google states no quota for tokens. This one keeps a refused key from being sent in a loop. */
const QUOTA = { burst: 60, perSecond: 2 };

const granted = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.number() });
const denied = z.object({ error: z.string(), error_description: z.string().default('') });

interface Exchange extends Pick<JsonCall<unknown>, 'method' | 'url' | 'headers' | 'body'> {
  /** What must not be quoted from the answer. */
  secrets: string[];
}

/** One account's access token: fetched when first needed, shared, and renewed shortly before it ends. */
export class Tokens {
  readonly #context: ProviderContext;
  readonly #identity: Identity;
  readonly #limiter: Limiter;
  #held: { token: string; renewAt: number } | undefined;
  #renewal: Promise<string> | undefined;

  constructor(context: ProviderContext) {
    this.#context = context;
    this.#identity = identityOf(context.credentials);
    this.#limiter = new Limiter(QUOTA, context.quotaFactor);
  }

  async get(): Promise<string> {
    if (this.#held && Date.now() < this.#held.renewAt) return this.#held.token;
    return (this.#renewal ??= this.#renew().finally(() => (this.#renewal = undefined)));
  }

  refused(token: string): void {
    if (this.#held?.token === token) this.#held = undefined;
  }

  async #renew(): Promise<string> {
    const { secrets, ...exchange } = exchangeFor(this.#identity, this.#context.endpoints);
    const askedAt = Date.now();
    // It is a POST that changes nothing, so a process that may not write can make it.
    const context = { ...this.#context, beforeWrite: () => {} };
    const answer = await callJson(context, {
      ...exchange,
      cloud: this.#identity.kind === 'metadata' ? "With no credentialsSecretRef, GCP's metadata server" : 'GCP',
      operation: 'token.get',
      urgent: true,
      limiter: this.#limiter,
      schema: granted,
      refusal: (status, body) => denialOf(status, body, secrets),
    }).catch(({ message, kind, retryAfterMs }: ProviderError) => {
      // Whatever became of this call, the one that needed the token was never sent.
      throw new ProviderError(message, { kind, scope: [], retryAfterMs, outcome: 'refused' });
    });
    this.#held = { token: answer.access_token, renewAt: askedAt + answer.expires_in * SECOND - RENEW_BEFORE_MS };
    return answer.access_token;
  }
}

function denialOf(status: number, body: unknown, secrets: string[]): ProviderError {
  const denial = denied.safeParse(body).data;
  const why = denial ? `${denial.error_description} (${denial.error})` : `HTTP ${status}`;
  const kind = status === 429 ? 'throttled' : status >= 400 && status < 500 ? 'credentials' : 'unavailable';
  return new ProviderError(cloudText(`GCP gave no access token: ${why}`, secrets), { kind });
}

function exchangeFor(identity: Identity, endpoints: ProviderContext['endpoints']): Exchange {
  const post = (url: string, secret: string, form: Record<string, string>): Exchange => ({
    url,
    method: 'POST',
    headers: {},
    body: new URLSearchParams(form),
    secrets: [secret].filter(Boolean),
  });
  switch (identity.kind) {
    case 'key': {
      const assertion = assertionOf(identity);
      const grant_type = 'urn:ietf:params:oauth:grant-type:jwt-bearer';
      return post(`${endpointOf(endpoints, 'gcp-oauth')}/token`, assertion, { grant_type, assertion });
    }
    case 'federated': {
      // The kubelet rotates this file.
      const subject_token = readCredential(identity.tokenFile);
      return post(`${endpointOf(endpoints, 'gcp-sts')}/token`, subject_token, {
        grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
        requested_token_type: 'urn:ietf:params:oauth:token-type:access_token',
        audience: identity.audience,
        scope: SCOPE,
        subject_token_type: identity.tokenType,
        subject_token,
      });
    }
    case 'metadata': {
      const url = `${endpointOf(endpoints, 'gcp-metadata')}/instance/service-accounts/default/token`;
      return { url, method: 'GET', headers: { 'metadata-flavor': 'Google' }, secrets: [] };
    }
  }
}

function assertionOf({ email, keyId, privateKey }: Extract<Identity, { kind: 'key' }>): string {
  const iat = Math.floor(Date.now() / SECOND);
  const header = { alg: 'RS256', typ: 'JWT', kid: keyId };
  const claims = { iss: email, scope: SCOPE, aud: `${ENDPOINTS['gcp-oauth']}/token`, iat, exp: iat + 3600 };
  const signed = [header, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`;
}
