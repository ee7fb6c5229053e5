import { expect, it } from 'vitest';
import { permitDrain } from '../../src/controllers/nodepool/actions.js';
import { toApiError } from '../../src/kube/api-error.js';

const planned = { metadata: { name: 'n', uid: 'u', resourceVersion: '7' } };

it.each([
  ['7', 'written'],
  ['8', 'as stored'],
])('a drain planned for version 7 of a FleetNode at version %s leaves the cache with it %s', async (version, seen) => {
  const observed = [];
  const client = {
    get: async () => 'as stored',
    async patch(_resource, _ref, { metadata }) {
      if ((metadata.resourceVersion ?? version) !== version) throw toApiError(409, undefined);
      return 'written';
    },
  };
  const cluster = { fleetNodes: { observe: (object) => observed.push(object) } };
  await permitDrain({ client, cluster }, planned, { drainSince: 'now' });
  expect(observed).toEqual([seen]);
});
