import { z } from 'zod';
import { SECOND } from '../model/duration.js';
import { ProviderError } from '../model/provider-error.js';
import { AccessToken } from './access-token.js';
import { cloudText } from './call.js';
import type { ProviderContext } from './contract.js';
import { callJson, type JsonCall } from './json.js';
import { Limiter } from './limiter.js';

/** The clouds state no quota for tokens. This one keeps a refused key from being sent in a loop. */
const QUOTA = { burst: 60, perSecond: 2 };

export const granted = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.number() });
const denied = z.object({ error: z.string(), error_description: z.string().default('') });

export interface Exchange extends Pick<JsonCall<unknown>, 'cloud' | 'method' | 'url' | 'headers' | 'body'> {
  /** What must not be quoted from the answer. */
  secrets: string[];
}

/** A token from an OAuth 2 endpoint. `exchangeFor` is asked anew for each one. */
export function oauthToken(context: ProviderContext, cloud: string, exchangeFor: () => Exchange): AccessToken {
  const limiter = new Limiter(QUOTA, context.quotaFactor);
  // It is a POST that changes nothing, so a process that may not write can make it.
  const anyProcess = { ...context, beforeWrite: () => {} };
  return new AccessToken(async () => {
    const { secrets, ...exchange } = exchangeFor();
    const answer = await callJson(anyProcess, {
      ...exchange,
      operation: 'token.get',
      urgent: true,
      limiter,
      schema: granted,
      refusal: (status, body) => denialOf(cloud, status, body, secrets),
    });
    return { token: answer.access_token, lifetimeMs: answer.expires_in * SECOND };
  });
}

function denialOf(cloud: string, status: number, body: unknown, secrets: string[]): ProviderError {
  const denial = denied.safeParse(body).data;
  const why = denial ? `${denial.error_description} (${denial.error})` : `HTTP ${status}`;
  const kind = status === 429 ? 'throttled' : status >= 400 && status < 500 ? 'credentials' : 'unavailable';
  return new ProviderError(cloudText(`${cloud} gave no access token: ${why}`, secrets), { kind });
}
