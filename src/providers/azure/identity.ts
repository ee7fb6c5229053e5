// Who we are to Microsoft Entra ID. There is no default chain, so no metadata address is ever asked.
import { type AccessToken, readCredential } from '../access-token.js';
import type { ProviderContext } from '../contract.js';
import { badCredentials } from '../errors.js';
import { oauthToken } from '../oauth.js';
import { endpointOf } from './endpoints.js';

const ASSERTION_TYPE = 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer';

type Identity = { tenantId: string; clientId: string } & ({ clientSecret: string } | { tokenFile: string });

export function tokenFor(context: ProviderContext): AccessToken {
  const { credentials, endpoints } = context;
  const identity = credentials ? identityIn(credentials) : ownIdentity(process.env);
  const { tenantId, clientId } = identity;
  // It becomes a part of the URL.
  if (!/^[a-z0-9][-a-z0-9.]*$/i.test(tenantId))
    throw badCredentials("the tenant id must be a UUID or the tenant's domain");
  return oauthToken(context, 'Azure', () => {
    // The kubelet rotates the file.
    const proof = 'tokenFile' in identity ? readCredential('Azure', identity.tokenFile) : identity.clientSecret;
    return {
      cloud: 'Azure',
      method: 'POST',
      url: `${endpointOf(endpoints, 'azure-login')}/${tenantId}/oauth2/v2.0/token`,
      headers: {},
      body: new URLSearchParams({
        grant_type: 'client_credentials',
        scope: `${endpointOf(endpoints, 'azure')}/.default`,
        client_id: clientId,
        ...('tokenFile' in identity
          ? { client_assertion_type: ASSERTION_TYPE, client_assertion: proof }
          : { client_secret: proof }),
      }),
      // The ids are hidden too, since one of them may be the secret under the wrong key.
      secrets: [proof, clientId, tenantId].filter(Boolean),
    };
  });
}

function identityIn(credentials: Readonly<Record<string, string>>): Identity {
  const valueOf = (key: string) => {
    const value = credentials[key]?.trim();
    if (!value)
      throw badCredentials(`the Secret has no key named "${key}"; it needs tenantId, clientId and clientSecret`);
    return value;
  };
  return { tenantId: valueOf('tenantId'), clientId: valueOf('clientId'), clientSecret: valueOf('clientSecret') };
}

function ownIdentity(env: NodeJS.ProcessEnv): Identity {
  const { AZURE_TENANT_ID: tenantId, AZURE_CLIENT_ID: clientId } = env;
  const { AZURE_FEDERATED_TOKEN_FILE: tokenFile, AZURE_CLIENT_SECRET: clientSecret } = env;
  if (tenantId && clientId && tokenFile) return { tenantId, clientId, tokenFile };
  if (tenantId && clientId && clientSecret) return { tenantId, clientId, clientSecret };
  const missing = !tenantId ? 'AZURE_TENANT_ID' : !clientId ? 'AZURE_CLIENT_ID' : 'AZURE_FEDERATED_TOKEN_FILE';
  throw badCredentials(
    `the Fleet has no credentialsSecretRef, and there is no workload identity: ${missing} is not set`,
  );
}
