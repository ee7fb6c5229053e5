// Google's three sources of access tokens. They are services of their own, so their calls are not counted as the cloud's.
import { generateKeyPairSync, randomUUID, verify, type KeyPairKeyObjectResult } from 'node:crypto';
import { z } from 'zod';
import type { HttpAnswer, HttpRequest } from '../../http-server.js';

const EMAIL = 'nodefleet@sandbox.iam.gserviceaccount.com';
const TOKEN_URL = 'https://oauth2.googleapis.com/token';
const LIFETIME_SECONDS = 3599;
/** The only token of another issuer that is exchanged. */
export const FEDERATED_TOKEN = 'sandbox-federated-token';

const claims = z.object({
  iss: z.literal(EMAIL),
  aud: z.literal(TOKEN_URL),
  scope: z.string().includes('https://www.googleapis.com/auth/'),
  iat: z.number(),
  exp: z.number(),
});

const denial = (error: string, error_description: string) => ({ status: 400, body: { error, error_description } });

export class Auth {
  // A short key is made at once, and this one guards nothing.
  readonly #keys: KeyPairKeyObjectResult = generateKeyPairSync('rsa', { modulusLength: 1024 });
  readonly #expiries = new Map<string, number>();

  get keyFile(): string {
    return JSON.stringify({
      type: 'service_account',
      project_id: 'sandbox',
      private_key_id: 'sandbox',
      private_key: this.#keys.privateKey.export({ type: 'pkcs8', format: 'pem' }),
      client_email: EMAIL,
      token_uri: TOKEN_URL,
    });
  }

  authorized({ headers }: HttpRequest): boolean {
    return Date.now() < (this.#expiries.get(headers.authorization?.replace(/^Bearer /, '') ?? '') ?? 0);
  }

  handle({ method, url, headers, body }: HttpRequest): HttpAnswer {
    const form = Object.fromEntries(new URLSearchParams(body));
    switch (`${method} ${url.pathname}`) {
      case 'POST /oauth/token':
        if (form.grant_type !== 'urn:ietf:params:oauth:grant-type:jwt-bearer') break;
        return this.#holds(form.assertion ?? '') ? this.#grant() : denial('invalid_grant', 'Invalid JWT Signature.');
      case 'POST /sts/v1/token':
        if (form.grant_type !== 'urn:ietf:params:oauth:grant-type:token-exchange') break;
        if (!form.audience || !form.scope || !form.subject_token_type || !form.requested_token_type) {
          return denial('invalid_request', 'A required parameter is missing.');
        }
        return form.subject_token === FEDERATED_TOKEN ? this.#grant() : denial('invalid_grant', 'Invalid token.');
      case 'GET /computeMetadata/v1/instance/service-accounts/default/token':
        return headers['metadata-flavor'] === 'Google' ? this.#grant() : { status: 403, body: 'Missing header.' };
      default:
        return { status: 404, body: 'Not Found' };
    }
    return denial('unsupported_grant_type', 'Invalid grant_type.');
  }

  #holds(assertion: string): boolean {
    const [header, payload = '', signature = ''] = assertion.split('.');
    const signed = Buffer.from(`${header}.${payload}`);
    if (!verify('sha256', signed, this.#keys.publicKey, Buffer.from(signature, 'base64url'))) return false;
    const { data } = claims.safeParse(JSON.parse(Buffer.from(payload, 'base64url').toString()));
    return data !== undefined && data.exp - data.iat <= 3600 && Date.now() < data.exp * 1000;
  }

  #grant(): HttpAnswer {
    const access_token = `ya29.sandbox-${randomUUID()}`;
    this.#expiries.set(access_token, Date.now() + LIFETIME_SECONDS * 1000);
    return { status: 200, body: { access_token, expires_in: LIFETIME_SECONDS, token_type: 'Bearer' } };
  }
}
