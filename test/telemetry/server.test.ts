import { expect, onTestFinished, test } from 'vitest';
import { serveTelemetry } from '../../src/telemetry/server.js';

async function serve(options = {}) {
  const metrics = async () => ({ contentType: 'text/plain; version=0.0.4', body: 'up 1\n' });
  const server = await serveTelemetry({ host: '127.0.0.1', port: 0, metrics, ready: () => true, ...options });
  onTestFinished(() => server.close());
  const get = (path) => fetch(`http://127.0.0.1:${server.port}${path}`);
  return { ...server, get, status: async (path) => (await get(path)).status };
}

test('serves metrics and probes until it is closed', async () => {
  let ready = false;
  const { get, status, close } = await serve({ ready: () => ready });
  const metrics = await get('/metrics?from=prometheus');
  expect([metrics.headers.get('content-type'), await metrics.text()]).toEqual(['text/plain; version=0.0.4', 'up 1\n']);
  expect([await status('/healthz'), await status('/readyz'), await status('/')]).toEqual([200, 503, 404]);
  ready = true;
  expect(await status('/readyz')).toBe(200);
  await close();
  await expect(get('/healthz')).rejects.toThrow('fetch failed');
});

test('failing metrics give a 500 and leave the probes working', async () => {
  const { status } = await serve({ metrics: () => Promise.reject(new Error('broken')) });
  expect([await status('/metrics'), await status('/healthz')]).toEqual([500, 200]);
});

test('a port that is taken is an error', async () => {
  await expect(serve({ port: (await serve()).port })).rejects.toThrow('EADDRINUSE');
});
