import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../model/duration.js';
import { ProviderError } from '../../model/provider-error.js';
import type { ProviderContext } from '../contract.js';
import { badCredentials, unavailable } from '../errors.js';
import { classify } from './errors.js';

export interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string | undefined;
}

const IDENTITY_DEADLINE_MS = 20 * SECOND;

export const secretsOf = ({ accessKeyId, secretAccessKey, sessionToken }: Keys) =>
  [sessionToken, secretAccessKey, accessKeyId].filter((secret) => secret !== undefined);

/** A Secret that is made from the usual variables works too. */
export function keysIn(secret: NonNullable<ProviderContext['credentials']>): Keys {
  function optional(...names: string[]): string | undefined {
    const name = names.find((candidate) => secret[candidate]?.trim());
    const value = name && secret[name]?.trim();
    if (value === undefined || /^[!-~]+$/.test(value)) return value;
    throw badCredentials(`the key "${name}" of the Secret has a space, a line break or a non-ASCII byte`);
  }
  function required(name: string, variable: string): string {
    const value = optional(name, variable);
    if (value === undefined) throw badCredentials(`the Secret has no value under the key "${name}" or "${variable}"`);
    return value;
  }
  return {
    accessKeyId: required('accessKeyId', 'AWS_ACCESS_KEY_ID'),
    secretAccessKey: required('secretAccessKey', 'AWS_SECRET_ACCESS_KEY'),
    sessionToken: optional('sessionToken', 'AWS_SESSION_TOKEN'),
  };
}

/** The SDK's default chain, which caches and renews what it finds. It has no deadline of its own. */
export function ownIdentity(sts: { region: string; endpoint: string | undefined }): () => Promise<Keys> {
  const chain = defaultProvider({ clientConfig: { ...sts, maxAttempts: 1 }, roleSessionName: 'nodefleet' });
  return async () => {
    const done = new AbortController();
    const late = sleep(IDENTITY_DEADLINE_MS, undefined, { signal: done.signal, ref: false });
    try {
      const keys = await Promise.race([chain(), late]);
      if (keys) return keys;
    } catch (thrown) {
      const error = classify(thrown, 'sts:AssumeRoleWithWebIdentity', []);
      if (error instanceof ProviderError) throw error;
      // The chain's own messages may quote what a credential source sent.
      throw badCredentials('no AWS identity was found: give the pod a role, or name a Secret in credentialsSecretRef');
    } finally {
      done.abort();
    }
    throw unavailable("the source of the pod's identity did not answer");
  };
}
