import { expect, it } from 'vitest';
import { deriveJoinToken, joinTokenSecret } from '../../src/bootstrap/token.js';

it('gives each key and node its own valid token', () => {
  const tokens = ['one', 'two'].flatMap((key) =>
    Array.from({ length: 500 }, (_, n) => deriveJoinToken(key, `web-${n}`)),
  );
  for (const { id, secret } of tokens) expect(`${id}.${secret}`).toMatch(/^[a-z0-9]{6}\.[a-z0-9]{16}$/);
  expect(new Set(tokens.map(({ id }) => id)).size).toBe(1000);
  expect(new Set(tokens.map(({ secret }) => secret)).size).toBe(1000);
});

it('derives the same token in every release, so that a launch survives an upgrade', () => {
  expect(deriveJoinToken('key', 'web-1')).toMatchInlineSnapshot(`
    {
      "id": "h39ibw",
      "secret": "z4132de67i20odpn",
    }
  `);
});

it('describes a token that expires and may only join', () => {
  expect(
    joinTokenSecret({ id: 'abcdef', secret: 's' }, 'web-1', { group: 'system:bootstrappers:a', expiresAt: 1500 }),
  ).toMatchObject({
    metadata: { name: 'bootstrap-token-abcdef', namespace: 'kube-system' },
    type: 'bootstrap.kubernetes.io/token',
    stringData: {
      'token-id': 'abcdef',
      'token-secret': 's',
      expiration: '1970-01-01T00:00:01Z',
      'auth-extra-groups': 'system:bootstrappers:a',
    },
  });
});
