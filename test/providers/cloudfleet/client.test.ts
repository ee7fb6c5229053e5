import { expect, it } from 'vitest';
import { CloudfleetClient } from '../../../src/providers/cloudfleet/client.js';
import { failureOf, providerContext, serve } from '../rig.js';

const ref = { clusterId: 'c1', id: 'prod' };

async function clientOf(answer, overrides = {}) {
  const exchanges = [];
  const origin = await serve((request) => {
    if (request.url.pathname !== '/token') return answer(request);
    expect(request.headers['content-type']).toContain('application/x-www-form-urlencoded');
    exchanges.push(Object.fromEntries(new URLSearchParams(request.body)));
    return { status: 200, body: { access_token: 'the-access', expires_in: 300 } };
  });
  const context = providerContext({
    endpoints: { cloudfleet: origin, 'cloudfleet-token': `${origin}/token` },
    ...overrides,
  });
  const client = new CloudfleetClient(context, { organizationId: 'org', tokenId: 'id', tokenSecret: 'the&secret' });
  return { client, exchanges };
}

it('keeps its access token until it is refused', async () => {
  const statuses = [200, 200, 401, 200];
  const { client, exchanges } = await clientOf(() => ({ status: statuses.shift(), body: { id: 'prod' } }));
  await client.find(ref);
  await client.find(ref);
  await failureOf(client.find(ref));
  expect(exchanges).toMatchObject([{ client_id: 'id', client_secret: 'the&secret', organization_id: 'org' }]);
  await client.find(ref);
  expect(exchanges).toHaveLength(2);
});

it('believes that a Fleet is absent only when the list agrees', async () => {
  let list;
  const { client } = await clientOf(({ url }) => (url.pathname.endsWith('/fleets') ? list : { status: 404 }));
  for (list of [{ status: 404 }, { status: 200, body: {} }, { status: 200, body: [{ id: 'prod' }] }]) {
    await failureOf(client.find(ref));
  }
  list = { status: 200, body: [{ id: 'other' }] };
  expect(await client.find(ref)).toBeUndefined();
});

it.each([
  [400, 'invalid', 'refused'],
  [403, 'credentials', 'refused'],
  [409, 'busy', 'refused'],
  [429, 'throttled', 'refused'],
  [502, 'unavailable', 'unknown'],
])('classifies %i, and hides the secrets that it quotes', async (status, kind, outcome) => {
  const { client } = await clientOf(() => ({ status, body: { message: 'no the&secret\nthe-access the-key' } }));
  expect(await failureOf(client.create(ref, { hetzner: { apiKey: 'the-key' } }))).toMatchObject({
    kind,
    outcome,
    message: `create in cluster c1 was answered with ${status}: no [hidden] [hidden] [hidden]`,
  });
});
