import { expect, it } from 'vitest';
import { ProviderError } from '../../../src/model/provider-error.js';
import { afterRefusal } from '../../../src/planning/group/refusal.js';

it.each([
  ['busy', 4, 4, 'retry'],
  ['throttled', 4, 4, 'retry'],
  ['unavailable', 4, 3, 'retry'],
  ['unavailable', 4, 4, 'give-up'],
  ['quota', 4, 0, 'halve'],
  ['capacity', 1, 0, 'give-up'],
  ['invalid', 4, 0, 'give-up'],
] as const)('%s, for %i machines and after %i unexplained failures: %s', (kind, count, unexplained, next) => {
  expect(afterRefusal(new ProviderError('no', { kind }), count, unexplained)).toBe(next);
});
