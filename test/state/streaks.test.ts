import { expect, it } from 'vitest';
import { SECOND } from '../../src/model/duration.js';
import { Streaks } from '../../src/state/streaks.js';
import { offeringOf } from '../planning/fixtures.js';

const attempt = (instanceType, more = {}) => ({ ...offeringOf({ instanceType }), pool: 'web', ...more });

/** A small letter is the refusal of that type, and a capital its acceptance. */
function after(steps: string, pauseMs = SECOND) {
  const streaks = new Streaks();
  steps.split('').forEach((step, index) => {
    if (step === step.toLowerCase()) streaks.refused(attempt(step), `no ${step}`, index * pauseMs);
    else streaks.accepted(attempt(step.toLowerCase()));
  });
  return { streaks, now: (steps.length - 1) * pauseMs };
}

it.each([
  ['abc', 'three refusals', [false]],
  ['abcd', 'four', [true]],
  ['aaabbbccc', 'three, each of several launches', [false]],
  ['AaBbCcDd', 'four launches that die after being accepted', [true]],
  ['abcD', 'an acceptance', []],
  ['abcDc', 'an acceptance, and a straggler', []],
  ['abcDe', 'a refusal after an acceptance', [false]],
  ['abcdE', 'an acceptance as the last resort', []],
])('after %s (%s), passed over: %j', (steps, _, expected) => {
  const { streaks, now } = after(steps);
  expect(streaks.running(now).map(({ passedOver }) => passedOver)).toEqual(expected);
});

it('goes on asking while refusals come quickly', () => {
  expect(after('abcdefgh', 100).streaks.running(700)).toMatchObject([{ passedOver: false }]);
  expect(after('abcdefghi', 100).streaks.running(800)).toMatchObject([{ passedOver: true, message: 'no i' }]);
});

it('counts each pool and capacity type apart', () => {
  const { streaks, now } = after('abc');
  streaks.refused(attempt('d', { pool: 'gpu' }), '', now);
  streaks.refused(attempt('d', { capacityType: 'spot' }), '', now);
  streaks.accepted(attempt('e', { pool: 'other' }));
  expect(streaks.running(now).map(({ refused }) => refused.size)).toEqual([3, 1, 1]);
});

it('passes over for 30 seconds, and then starts afresh', () => {
  const { streaks, now } = after('abcd');
  expect(streaks.running(now + 29 * SECOND)).toHaveLength(1);
  streaks.refused(attempt('a'), '', now + 30 * SECOND);
  expect(streaks.running(now + 30 * SECOND)).toMatchObject([{ passedOver: false }]);
});
