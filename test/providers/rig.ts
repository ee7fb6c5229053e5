import { onTestFinished } from 'vitest';
import { ProviderError } from '../../src/model/provider-error.js';
import { TAGS } from '../../src/model/tags.js';
import { loadCloud } from '../../src/providers/registry.js';
import { SimulatedCloud } from '../../src/sandbox/cloud/cloud.js';
import { serveHttp } from '../../src/sandbox/http-server.js';

export const INSTALLATION = 'ours';

export function providerContext(overrides = {}) {
  return {
    accounts: {},
    credentials: undefined,
    installation: INSTALLATION,
    endpoints: {},
    quotaFactor: 1000,
    signal: new AbortController().signal,
    beforeWrite: () => {},
    onCall: () => {},
    ...overrides,
  };
}

/** The real provider of a cloud on that cloud's front, until the test ends. `offering` is what `request` buys. */
export async function startRig({ front, accounts, offering }, cloudOptions = {}) {
  const cloud = new SimulatedCloud({ catalog: front.catalog, unthrottled: true, ...cloudOptions });
  const running = await front.start(cloud);
  onTestFinished(async () => {
    cloud.close();
    await running.close();
  });
  const module = await loadCloud(front.provider);
  const calls = [];
  const { secret: credentials, endpoints } = running;
  const connect = (overrides = {}) =>
    module.connect(
      providerContext({ accounts, credentials, endpoints, onCall: (call) => calls.push(call), ...overrides }),
    );
  const request = (name, overrides = {}) => ({
    ...offering,
    name,
    gpus: 0,
    diskBytes: undefined,
    tags: { [TAGS.installation]: INSTALLATION, [TAGS.node]: name },
    userData: '#cloud-config\n',
    accounts,
    template: {},
    ...overrides,
  });
  return { cloud, running, calls, connect, request, provider: connect() };
}

/** A loopback server that lasts until the test ends. Returns its origin. */
export async function serve(handle) {
  const server = await serveHttp(handle);
  onTestFinished(() => server.close());
  return server.origin;
}

/** The ProviderError that a call fails with. */
export async function failureOf(call) {
  const result = await call.catch((error) => error);
  if (result instanceof ProviderError) return result;
  throw new Error(`expected a ProviderError, and got ${result instanceof Error ? result : JSON.stringify(result)}`);
}
