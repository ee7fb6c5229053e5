import { expect, test } from 'vitest';
import { MAX_POOLS } from '../../../src/crds/nodepool.js';
import { timestamp } from '../../../src/model/duration.js';
import { tooManyPools } from '../../../src/planning/pool/count.js';
import { poolObject } from '../fixtures.js';

/** The names of those that are refused, among pools `0`, `1` and so on, of which `0` is the oldest. */
function refused(count: number, withNodes: (index: number) => boolean = () => false) {
  const pools = Array.from({ length: count }, (_, index) => {
    const pool = poolObject(String(index));
    return { ...pool, metadata: { ...pool.metadata, creationTimestamp: timestamp(index * 1000) } };
  });
  const problemOf = (pool) => tooManyPools(pool, pools, ({ metadata }) => withNodes(Number(metadata.name)));
  return pools.filter(problemOf).map(({ metadata }) => Number(metadata.name));
}

test('only the newest pools past the limit are refused', () => {
  expect(refused(MAX_POOLS)).toEqual([]);
  expect(refused(MAX_POOLS + 2)).toEqual([MAX_POOLS, MAX_POOLS + 1]);
});

test('a pool with nodes keeps its place, however new it is', () => {
  expect(refused(MAX_POOLS + 1, (index) => index === MAX_POOLS)).toEqual([MAX_POOLS - 1]);
  expect(refused(MAX_POOLS + 1, () => true)).toEqual([]);
});
