import { type AccessToken, readCredential } from '../access-token.js';
import type { ProviderContext } from '../contract.js';
import { signedJwt } from '../jwt.js';
import { type Exchange, oauthToken } from '../oauth.js';
import { endpointOf, ENDPOINTS } from './endpoints.js';
import { identityOf, type Identity } from './identity.js';

const SCOPE = 'https://www.googleapis.com/auth/cloud-platform';

export function tokenFor(context: ProviderContext): AccessToken {
  const identity = identityOf(context.credentials);
  return oauthToken(context, 'GCP', () => exchangeFor(identity, context.endpoints));
}

function exchangeFor(identity: Identity, endpoints: ProviderContext['endpoints']): Exchange {
  const post = (url: string, secret: string, form: Record<string, string>): Exchange => ({
    cloud: 'GCP',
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
      const subject_token = readCredential('GCP', identity.tokenFile);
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
      const cloud = "With no credentialsSecretRef, GCP's metadata server";
      return { cloud, url, method: 'GET', headers: { 'metadata-flavor': 'Google' }, secrets: [] };
    }
  }
}

function assertionOf({ email, keyId, privateKey }: Extract<Identity, { kind: 'key' }>): string {
  const header = { alg: 'RS256', typ: 'JWT', kid: keyId };
  const claims = { iss: email, scope: SCOPE, aud: `${ENDPOINTS['gcp-oauth']}/token` };
  return signedJwt(header, claims, { key: privateKey });
}
