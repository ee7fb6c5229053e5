import { expect, it } from 'vitest';
import { asAnnotations } from '../../src/model/marks.js';
import { specForLaunch } from '../../src/planning/fleetnode-spec.js';
import { planNodeOf } from '../../src/state/plan-node.js';
import { fleetObject, IN_EUROS, metadataOf, offeringOf, poolObject } from '../planning/fixtures.js';

it.each([
  [{}, 'sold out'],
  [{ joinedAt: '2026-01-01T00:00:00Z' }, undefined],
])('a failed launch counts only until the node has joined: %o', (marks, failure) => {
  const metadata = metadataOf('n', { annotations: asAnnotations({ launchFailure: 'sold out', ...marks }) });
  const spec = specForLaunch(poolObject('web'), fleetObject().spec, offeringOf(), '1.34.3');
  expect(planNodeOf({ metadata, spec }, undefined, IN_EUROS, undefined).launchFailure).toBe(failure);
});
