// Microsoft Entra ID. It is a service of its own, so its calls are not counted as the cloud's.
import { randomUUID } from 'node:crypto';
import type { HttpAnswer, HttpRequest } from '../../http-server.js';

export const PRINCIPAL = {
  tenantId: '11111111-1111-1111-1111-111111111111',
  clientId: '22222222-2222-2222-2222-222222222222',
  clientSecret: 'sandbox-azure-client-secret',
};
/** The only token of another issuer that is exchanged. */
export const FEDERATED_TOKEN = 'sandbox-federated-token';
const LIFETIME_SECONDS = 3599;

const denial = (status: number, error: string, error_description: string) => ({
  status,
  body: { error, error_description },
});

export class Auth {
  readonly #grants = new Map<string, { scope: string; expires: number }>();

  authorized({ headers }: HttpRequest): boolean {
    const grant = this.#grants.get(headers.authorization?.replace(/^Bearer /, '') ?? '');
    return grant?.scope === `http://${headers.host}/.default` && Date.now() < grant.expires;
  }

  handle({ method, url, body }: HttpRequest): HttpAnswer {
    const tenant = /^\/([^/]+)\/oauth2\/v2\.0\/token$/.exec(url.pathname)?.[1];
    if (method !== 'POST' || !tenant) return { status: 404, body: 'Not Found' };
    const { grant_type, scope = '', client_id, ...proof } = Object.fromEntries(new URLSearchParams(body));
    if (tenant !== PRINCIPAL.tenantId) return denial(400, 'invalid_request', `AADSTS90002: No tenant '${tenant}'.`);
    if (grant_type !== 'client_credentials') return denial(400, 'unsupported_grant_type', 'AADSTS70003: Wrong grant.');
    if (client_id !== PRINCIPAL.clientId)
      return denial(400, 'unauthorized_client', `AADSTS700016: No application '${client_id}'.`);
    const isFederated = proof.client_assertion_type === 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer';
    if (isFederated ? proof.client_assertion !== FEDERATED_TOKEN : proof.client_secret !== PRINCIPAL.clientSecret)
      return denial(401, 'invalid_client', 'AADSTS7000215: Invalid client secret or assertion.');

    const access_token = `sandbox-${randomUUID()}`;
    this.#grants.set(access_token, { scope, expires: Date.now() + LIFETIME_SECONDS * 1000 });
    return { status: 200, body: { token_type: 'Bearer', expires_in: LIFETIME_SECONDS, access_token } };
  }
}
