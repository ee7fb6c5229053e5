import 'reflect-metadata';
import { KeyObject } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { SubjectAlternativeNameExtension, X509CertificateGenerator } from '@peculiar/x509';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { KubeClient } from '../../src/kube/client.js';
import { loadConnection } from '../../src/kube/connection.js';

function save(name, content) {
  const folder = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : stringify(content));
  return path;
}

const kubeconfig = (cluster) => ({
  'current-context': 'main',
  contexts: [{ name: 'main', context: { cluster: 'main', user: 'main', namespace: 'ops' } }],
  clusters: [{ name: 'main', cluster }],
  users: [{ name: 'main', user: { token: 'hunter2' } }],
});
const at = (port) => kubeconfig({ server: `https://127.0.0.1:${port}` });

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

/** Answers /version with what it was asked, under a certificate for the name "api.test" only. */
async function tlsServer() {
  const keys = await crypto.subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-256' }, true, ['sign', 'verify']);
  const certificate = await X509CertificateGenerator.createSelfSigned({
    name: 'CN=api.test',
    keys,
    signingAlgorithm: { name: 'ECDSA', hash: 'SHA-256' },
    extensions: [new SubjectAlternativeNameExtension([{ type: 'dns', value: 'api.test' }])],
  });
  const cert = certificate.toString('pem');
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  const server = https.createServer({ cert, key }, ({ url, headers }, response) =>
    response.end(JSON.stringify({ gitVersion: `${url} ${headers.authorization}` })),
  );
  return { server: `https://127.0.0.1:${await listen(server)}/prefix`, 'certificate-authority-data': btoa(cert) };
}

function clientOf(cluster) {
  const client = new KubeClient(loadConnection(save('config', kubeconfig(cluster)), {}), { userAgent: 'test' });
  onTestFinished(() => client.close());
  return client;
}

test('the CA, tls-server-name, path prefix and token are used', async () => {
  const cluster = await tlsServer();
  const named = { ...cluster, 'tls-server-name': 'api.test' };
  expect(await clientOf(named).serverVersion()).toBe('/prefix/version Bearer hunter2');
  await expect(clientOf(cluster).serverVersion()).rejects.toThrow('does not match');
  await expect(clientOf({ ...named, 'certificate-authority-data': '' }).serverVersion()).rejects.toThrow('self-signed');
});

test('requests through a proxy-url share one tunnel', async () => {
  let tunnels = 0;
  const proxy = http.createServer().on('connect', (request, socket) => {
    tunnels++;
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(Number(request.url.split(':')[1]), '127.0.0.1'), socket, () => {});
  });
  const proxyUrl = `http://127.0.0.1:${await listen(proxy)}`;
  const client = clientOf({ ...(await tlsServer()), 'tls-server-name': 'api.test', 'proxy-url': proxyUrl });
  for (let call = 0; call < 3; call++) expect(await client.serverVersion()).toBe('/prefix/version Bearer hunter2');
  expect(tunnels).toBe(1);
});

test('the given file wins over KUBECONFIG, which wins over the home folder', () => {
  const HOME = dirname(dirname(save('.kube/config', at(3))));
  const KUBECONFIG = [join(HOME, 'absent'), save('empty', ''), save('first', at(2)), save('second', at(9))].join(
    delimiter,
  );
  expect([
    loadConnection(save('given', at(1)), { KUBECONFIG, HOME }),
    loadConnection(undefined, { KUBECONFIG, HOME }),
    loadConnection(undefined, { HOME }),
  ]).toMatchObject([1, 2, 3].map((port) => ({ server: `https://127.0.0.1:${port}`, namespace: 'ops' })));
});

test('no kubeconfig is an error, not a guess', () => {
  const HOME = dirname(save('other', ''));
  expect(() => loadConnection(undefined, { HOME })).toThrow(`there is no kubeconfig at ${HOME}/.kube/config`);
});

test.for([
  ['no current-context', { ...at(1), 'current-context': '' }],
  ['no context "other"', { ...at(1), 'current-context': 'other' }],
  ['no cluster "main"', { ...at(1), clusters: [] }],
  ['no user', { ...at(1), users: [] }],
  ['not an https:// URL', kubeconfig({ server: '127.0.0.1:1' })],
  ['Cannot read the kubeconfig', 'users:\n- token: hunter2\n bad: ['],
])('a bad kubeconfig says: %s', ([message, content]) => {
  const load = () => loadConnection(save('config', content), {});
  expect(load).toThrow(message);
  expect(load).not.toThrow('hunter2');
});
