// Who we are to Google. The URLs in a credentials file are never read.
import type { KeyObject } from 'node:crypto';
import { z } from 'zod';
import { parseJson } from '../../model/json.js';
import { readCredential } from '../access-token.js';
import type { ProviderContext } from '../contract.js';
import { badCredentials } from '../errors.js';
import { rsaKey } from '../jwt.js';

const SECRET_KEY = 'key.json';
const VARIABLE = 'GOOGLE_APPLICATION_CREDENTIALS';

export type Identity =
  | { kind: 'key'; email: string; keyId: string | undefined; privateKey: KeyObject }
  | { kind: 'federated'; audience: string; tokenType: string; tokenFile: string }
  | { kind: 'metadata' };

const anyFile = z.looseObject({ type: z.string().optional() });
const keyFile = z.object({
  client_email: z.string().min(1),
  private_key: z.string(),
  private_key_id: z.string().optional(),
});
const federationFile = z.object({
  audience: z.string(),
  subject_token_type: z.string(),
  credential_source: z.object({ file: z.string() }),
});

export function identityOf(credentials: ProviderContext['credentials']): Identity {
  if (!credentials) return ownIdentity();
  const text = credentials[SECRET_KEY];
  if (text === undefined) {
    throw badCredentials(`the Secret has no key named "${SECRET_KEY}", which must hold a service account key`);
  }
  const source = `the key "${SECRET_KEY}" of the Secret`;
  const file = parse(text, source);
  // It names a file to read and send, which is not for the author of a Secret to choose.
  if (file.type === 'external_account') {
    throw badCredentials(
      `${source} is a workload identity configuration: mount it in the operator's pod and set ${VARIABLE}`,
    );
  }
  return keyIn(file, source);
}

function ownIdentity(): Identity {
  const path = process.env[VARIABLE];
  const text = path ? readCredential('GCP', path) : '';
  if (text === '') return { kind: 'metadata' };
  const source = `the file that ${VARIABLE} names`;
  const file = parse(text, source);
  if (file.type !== 'external_account') return keyIn(file, source);
  if (file.service_account_impersonation_url) {
    throw badCredentials(`${source} impersonates a service account: grant the role to the federated principal instead`);
  }
  const { audience, subject_token_type, credential_source } = fieldsOf(federationFile, file, source);
  return { kind: 'federated', audience, tokenType: subject_token_type, tokenFile: credential_source.file };
}

function parse(text: string, source: string): z.infer<typeof anyFile> {
  if (text.trim() === '') throw badCredentials(`${source} is empty`);
  const file = anyFile.safeParse(parseJson(text.trim())).data;
  if (file) return file;
  throw badCredentials(`${source} is not a JSON object: it must be the key file as Google gives it, not in base64`);
}

function keyIn(file: z.infer<typeof anyFile>, source: string): Identity {
  if (file.type !== 'service_account')
    throw badCredentials(`${source} is not a key: its type must be "service_account"`);
  const { client_email, private_key, private_key_id } = fieldsOf(keyFile, file, source);
  const privateKey = rsaKey(private_key);
  if (!privateKey) throw badCredentials(`the private_key in ${source} is not an RSA key in PEM`);
  return { kind: 'key', email: client_email, keyId: private_key_id, privateKey };
}

function fieldsOf<T>(schema: z.ZodType<T>, file: unknown, source: string): T {
  const { data, error } = schema.safeParse(file);
  if (error) throw badCredentials(`${source} has no ${error.issues[0]?.path.join('.')}`);
  return data;
}
