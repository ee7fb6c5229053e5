import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { endpointOf } from '../../../src/providers/azure/endpoints.js';
import { FEDERATED_TOKEN, PRINCIPAL } from '../../../src/sandbox/fronts/azure/auth.js';
import { scratchFolder } from '../../support/scratch.js';
import { startGroupRig } from '../group-contract-suite.js';
import { failureOf } from '../rig.js';
import { azure } from './subject.js';

afterEach(() => vi.unstubAllEnvs());

function stubIdentity(tokenFile: string | undefined) {
  vi.stubEnv('AZURE_TENANT_ID', PRINCIPAL.tenantId);
  vi.stubEnv('AZURE_CLIENT_ID', PRINCIPAL.clientId);
  vi.stubEnv('AZURE_CLIENT_SECRET', undefined);
  vi.stubEnv('AZURE_FEDERATED_TOKEN_FILE', tokenFile);
}

describe("Azure's credentials", () => {
  it('come from a Secret whose values end in a line break, and give one token for many calls', async () => {
    const { connect, calls } = await startGroupRig(azure);
    const credentials = Object.fromEntries(Object.entries(PRINCIPAL).map(([key, value]) => [key, `${value}\r\n`]));
    const provider = connect({ credentials });
    await Promise.all([provider.cluster(), provider.groups()]);
    expect(calls.filter(({ operation }) => operation === 'token.get')).toHaveLength(1);
  });

  it('come from workload identity, whose file is read anew once a token is refused', async () => {
    const { connect, cloud } = await startGroupRig(azure);
    const file = join(scratchFolder(), 'token');
    stubIdentity(file);
    const provider = connect({ credentials: undefined });
    expect((await failureOf(provider.cluster())).message).toContain(`${file} (ENOENT)`);
    writeFileSync(file, `${FEDERATED_TOKEN}\n`);
    expect((await provider.cluster()).state).toBe('running');

    cloud.faults.add({ kind: 'revoked-token', count: 1 });
    await failureOf(provider.cluster());
    writeFileSync(file, 'expired');
    expect(await failureOf(provider.cluster())).toMatchObject({
      kind: 'credentials',
      message: expect.stringContaining('invalid_client'),
    });
  });

  it.for([
    [undefined, /no workload identity: AZURE_FEDERATED_TOKEN_FILE is not set/],
    [{ ...PRINCIPAL, clientSecret: ' ' }, /no key named "clientSecret"/],
    [{ ...PRINCIPAL, tenantId: 'my tenant/' }, /tenant id must be/],
  ])('%j are refused before any call', async ([credentials, message]) => {
    const { connect } = await startGroupRig(azure);
    stubIdentity(undefined);
    expect(() => connect({ credentials })).toThrow(message);
  });

  it('keep no default endpoint once Resource Manager is moved', () => {
    expect(() => endpointOf({ azure: 'http://127.0.0.1' }, 'azure-login')).toThrow('must also name azure-login');
  });
});
