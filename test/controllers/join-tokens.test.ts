import { expect, it } from 'vitest';
import { JoinTokens } from '../../src/controllers/fleetnode/join-tokens.js';
import { MINUTE, timestamp } from '../../src/model/duration.js';

it.each([
  ['a new launch', 0, {}, ['create']],
  ['a launch that is repeated at once', 0, { token: 'issued', tokenFreshUntil: Date.now() + MINUTE }, []],
  ['a launch that was throttled', 14, { token: 'issued', tokenFreshUntil: Date.now() - MINUTE }, ['delete', 'create']],
  ['a launch that an earlier operator left', 14, {}, ['delete', 'create']],
  ['a first launch that waited its turn', 14, { hiddenUntil: 0 }, ['create']],
  ['a node that has registered', 14, { token: 'revoked' }, []],
])('the token of %s', async (_, minutes, progress, expected) => {
  const writes = [];
  const tokens = new JoinTokens({
    client: { create: async () => writes.push('create'), delete: async () => writes.push('delete') },
    cluster: { secrets: new Map([['nodefleet/nodefleet-join-key', { data: { key: 'dummy' } }]]) },
    settings: { namespace: 'nodefleet' },
  });
  const metadata = { name: 'n', creationTimestamp: timestamp(Date.now() - minutes * MINUTE) };
  const issue = () => tokens.issue(metadata, progress, { group: 'nodes', expiresAt: Date.now() + 16 * MINUTE });
  expect(await issue()).toEqual(await issue());
  expect(writes).toEqual(expected);
});
