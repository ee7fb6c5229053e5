import { describe, expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../src/model/duration.js';
import { type ErrorScope, ProviderError } from '../../src/model/provider-error.js';
import { SetAsides } from '../../src/state/set-asides.js';
import { offeringOf } from '../planning/fixtures.js';

const order = { ...offeringOf(), template: 'one' };
const refusal = (scope?: ErrorScope) => new ProviderError('sold out', { kind: 'capacity', scope });

describe('SetAsides', () => {
  const others = [{ zone: 'b' }, { instanceType: 'cx33' }, { template: 'two' }];

  it.each<[ErrorScope | undefined, boolean[]]>([
    [undefined, [false, false, true]],
    [['zone'], [false, true, true]],
    [['template'], [true, true, false]],
    [[], [true, true, true]],
  ])('with the scope %j, blocks another zone, type and template: %j', (scope, blocked) => {
    const setAsides = new SetAsides();
    setAsides.add(order, refusal(scope), 0);
    expect(others.map((other) => setAsides.blocking({ ...order, ...other }, 0) !== undefined)).toEqual(blocked);
  });

  it('doubles up to five minutes, counts a burst of refusals once, and forgets in the end', () => {
    const setAsides = new SetAsides();
    let now = 0;
    const refuse = () => {
      const from = now;
      for (const at of [from, from + 1]) setAsides.add(order, refusal(), at);
      now = setAsides.blocking(order, from)?.until ?? from;
      return (now - from) / SECOND;
    };
    expect(Array.from({ length: 7 }, refuse)).toEqual([15, 30, 60, 120, 240, 300, 300]);
    expect(setAsides.blocking(order, now)).toBeUndefined();
    now += 11 * MINUTE;
    expect([setAsides.untried(order, now), refuse()]).toEqual([false, 15]);
  });

  it('calls an offering untried until a launch after the wait has worked', () => {
    const setAsides = new SetAsides();
    setAsides.add(order, refusal(), 0);
    setAsides.worked(order, SECOND);
    expect(setAsides.untried(order, MINUTE)).toBe(true);
    setAsides.worked(order, MINUTE);
    expect(setAsides.untried(order, MINUTE)).toBe(false);
  });
});
