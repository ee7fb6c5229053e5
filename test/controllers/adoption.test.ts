import { expect, it } from 'vitest';
import { adoptable } from '../../src/controllers/nodepool/adoption.js';
import { outdated, poolState, ready, several } from '../planning/pool/fixtures.js';

it.each([
  ['a pool that is short', [ready('n')], 1],
  ['a full pool', several(2, ready), 0],
  ['a full pool that is rolling', several(2, outdated), 1],
])('of two machines that have not joined, %s adopts as many as it has room for', (_, nodes, adopted) => {
  const account = {};
  const view = {
    pool: { spec: { replicas: 2 } },
    fleet: { clouds: [{ account, catalog: {} }] },
    fleetNodes: [],
    strays: ['a', 'b'].map((name) => ({ name, account, instance: {} })),
    planning: poolState(2, nodes),
  };
  expect(adoptable(view)).toHaveLength(adopted);
});
