import 'reflect-metadata';
import * as x509 from '@peculiar/x509';
import { generateKeyPairSync, KeyObject, webcrypto } from 'node:crypto';
import { DAY } from '../../model/duration.js';

/** The name that simulated machines know the API server by. Nothing ever connects to it. */
export const CONTROL_PLANE_HOST = 'control-plane.sandbox.test';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const PEM = { type: 'sec1', format: 'pem' } as const;

/** A new CA, the API server's certificate and the key that signs service account tokens, as PEM by file name. */
export async function createPki() {
  const newKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const [caKeys, serverKeys] = await Promise.all([newKeys(), newKeys()]);
  const common = {
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - DAY),
    notAfter: new Date(Date.now() + 365 * DAY),
  };
  const ca = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    name: 'CN=nodefleet-sandbox',
    keys: caKeys,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
    ],
  });
  const server = await x509.X509CertificateGenerator.create({
    ...common,
    subject: 'CN=kube-apiserver',
    issuer: ca.subject,
    publicKey: serverKeys.publicKey,
    signingKey: caKeys.privateKey,
    extensions: [
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension([
        { type: 'ip', value: '127.0.0.1' },
        { type: 'dns', value: CONTROL_PLANE_HOST },
      ]),
    ],
  });
  return {
    'ca.crt': `${ca.toString('pem')}\n`,
    'ca.key': KeyObject.from(caKeys.privateKey).export(PEM).toString(),
    'apiserver.crt': `${server.toString('pem')}\n`,
    'apiserver.key': KeyObject.from(serverKeys.privateKey).export(PEM).toString(),
    'sa.key': generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export(PEM).toString(),
  };
}
