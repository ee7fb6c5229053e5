import { createPrivateKey, type KeyObject, sign, type SignKeyObjectInput } from 'node:crypto';
import { SECOND } from '../model/duration.js';

/** Undefined for anything else. OpenSSL's message may quote the key, so it is not passed on. */
export function rsaKey(pem: string): KeyObject | undefined {
  try {
    const key = createPrivateKey(pem);
    return key.asymmetricKeyType === 'rsa' ? key : undefined;
  } catch {
    return undefined;
  }
}

/** A service account's proof of who it is, good for an hour. */
export function signedJwt(header: object, claims: object, key: SignKeyObjectInput): string {
  const iat = Math.floor(Date.now() / SECOND);
  const signed = [header, { ...claims, iat, exp: iat + 3600 }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${signed}.${sign('sha256', Buffer.from(signed), key).toString('base64url')}`;
}
