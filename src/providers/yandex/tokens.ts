import { HOUR, SECOND } from '../../model/duration.js';
import { ProviderError } from '../../model/provider-error.js';
import { AccessToken, type Grant } from '../access-token.js';
import type { ProviderContext } from '../contract.js';
import { callJson } from '../json.js';
import { granted } from '../oauth.js';
import { endpointOf } from './endpoints.js';
import { identityOf, jwtOf, type Key } from './identity.js';
import { METHODS } from './methods.js';
import type { Transport } from './transport.js';

/** A token lasts up to twelve hours, and is renewed after one. */
export function tokenFor(context: ProviderContext, transport: Transport): AccessToken {
  const identity = identityOf(context.credentials, process.env);
  return new AccessToken(async () => {
    if (identity.kind === 'token') return { token: identity.token, lifetimeMs: HOUR };
    const { token, lifetimeMs } = await (identity.kind === 'key'
      ? exchange(identity, transport)
      : askMetadata(context, transport));
    return { token, lifetimeMs: Math.min(lifetimeMs, HOUR) };
  });
}

async function exchange(key: Key, transport: Transport): Promise<Grant> {
  const jwt = jwtOf(key);
  const { iamToken, expiresAt } = await transport
    .call(METHODS.createToken, { jwt }, { secret: jwt, urgent: true })
    .catch(({ message, kind, retryAfterMs }: ProviderError) => {
      // A key that was deleted is "not found", and a malformed JWT an "invalid argument".
      throw new ProviderError(`no IAM token: ${message}`, {
        kind: kind === 'invalid' ? 'credentials' : kind,
        retryAfterMs,
      });
    });
  return { token: iamToken, lifetimeMs: expiresAt - Date.now() };
}

async function askMetadata(context: ProviderContext, { limiter }: Transport): Promise<Grant> {
  const cloud = "With no credentialsSecretRef, Yandex's metadata service";
  const answer = await callJson(context, {
    cloud,
    operation: 'Metadata.Token',
    urgent: true,
    limiter,
    method: 'GET',
    url: `${endpointOf(context.endpoints, 'yandex-metadata')}/instance/service-accounts/default/token`,
    headers: { 'metadata-flavor': 'Google' },
    schema: granted,
    refusal: (status) =>
      new ProviderError(`${cloud} answered HTTP ${status}`, {
        kind: status === 429 ? 'throttled' : status < 500 ? 'credentials' : 'unavailable',
      }),
  });
  return { token: answer.access_token, lifetimeMs: answer.expires_in * SECOND };
}
