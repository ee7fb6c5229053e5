import { describe, expect, it } from 'vitest';
import type { Limits } from '../../src/crds/fields.js';
import { describePassedLimit, refund, totalUsage, withinLimits } from '../../src/planning/limits.js';
import { pricingOf } from '../../src/planning/pricing.js';
import { candidateOf, euros } from './fixtures.js';

const { usage } = candidateOf({ price: euros(0.1) });
const twoInUse = (limits: Limits) => [
  { owner: 'NodePool web', limits: {}, used: usage },
  { owner: 'Fleet prod', limits, used: totalUsage([usage, usage]) },
];

describe('limits', () => {
  it.each<[Limits, string | undefined]>([
    [{ nodes: 3, cpu: '6000m', memory: '12Gi', gpus: 0, hourlyCost: '0.3' }, undefined],
    [{ nodes: 2 }, 'nodes 2: 2 is in use and the next node needs 1'],
    [{ nodes: 0 }, 'nodes 0: 2 is in use and the next node needs 1'],
    [{ cpu: '5.5' }, 'cpu 5.5: 4 is in use and the next node needs 2'],
    [{ memory: '12G' }, 'memory 12G: 8Gi is in use and the next node needs 4Gi'],
    [{ hourlyCost: '0.299999' }, 'hourlyCost 0.299999: 0.20 is in use and the next node needs 0.10'],
  ])('of %j say %s', (limits, message) => {
    expect(withinLimits(twoInUse(limits), usage)).toBe(message === undefined);
    expect(describePassedLimit(twoInUse(limits), usage)).toBe(message && `Fleet prod has limits.${message}`);
  });

  it('on cost refuse an offering without a price, and others do not', () => {
    const unpriced = candidateOf({ price: undefined }).usage;
    expect(describePassedLimit(twoInUse({ hourlyCost: '1000' }), unpriced)).toContain('an unknown amount');
    expect(withinLimits(twoInUse({ nodes: 3 }), unpriced)).toBe(true);
  });

  it('on GPUs count each one of a machine', () => {
    const twoGpus = candidateOf({ gpus: 2 }).usage;
    expect([1, 2].map((gpus) => withinLimits(twoInUse({ gpus }), twoGpus))).toEqual([false, true]);
  });

  it('that are passed already hold back only what needs more of them', () => {
    expect(withinLimits([{ owner: '', limits: { gpus: 1 }, used: { ...usage, gpus: 4 } }], usage)).toBe(true);
  });

  it('have room again after a refund', () => {
    expect(withinLimits(refund(twoInUse({ nodes: 2 }), usage), usage)).toBe(true);
  });
});

describe('pricingOf', () => {
  it.each([
    [undefined, ['EUR', 'EUR'], 'EUR', 2, []],
    [undefined, ['EUR', 'USD'], 'USD', undefined, ['EUR']],
    [{ currency: 'USD', rates: { EUR: '1.5' } }, ['EUR', 'RUB'], 'USD', 3, ['RUB']],
    [{ currency: 'EUR', rates: { EUR: '9' } }, ['EUR'], 'EUR', 2, []],
    [undefined, [], undefined, undefined, []],
  ])('with %j and bills in %j counts in %s, where 2 EUR are %s', (spec, billed, currency, amount, unconverted) => {
    const pricing = pricingOf(spec, billed);
    expect([pricing.currency, pricing.convert(euros(2)), pricing.unconverted]).toEqual([currency, amount, unconverted]);
  });
});
