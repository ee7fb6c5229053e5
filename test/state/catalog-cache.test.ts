import { expect, it, onTestFinished, vi } from 'vitest';
import { MINUTE, SECOND } from '../../src/model/duration.js';
import { CatalogCache } from '../../src/state/catalog-cache.js';

it('reads a doubted catalog again soon, ever less often, and soon again once the doubt has passed', async () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const seconds: number[] = [];
  let lacking = true;
  const read = async () => (seconds.push(Date.now() / SECOND), { offerings: [] });
  const cache = new CatalogCache(read, () => lacking && cache.doubt(), new AbortController().signal);
  await vi.advanceTimersByTimeAsync(2 * MINUTE);
  expect(seconds.splice(0)).toEqual([0, 15, 45, 105]);

  lacking = false;
  await vi.advanceTimersByTimeAsync(38 * MINUTE);
  cache.doubt();
  await vi.advanceTimersByTimeAsync(MINUTE);
  expect(seconds).toEqual([225, 225 + 1800, 2400 + 15]);
});

it.for([
  ['come on the third read', 2, undefined],
  ['never come', Infinity, 'denied'],
] as const)('holds back a first catalog for a few seconds, for prices that %s', async ([, failures, priceProblem]) => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  let reads = 0;
  const read = async () => ({ offerings: [], ...(reads++ < failures && { priceProblem: 'denied' }) });
  const cache = new CatalogCache(read, () => undefined, new AbortController().signal);
  await vi.advanceTimersByTimeAsync(SECOND);
  expect([cache.catalog, cache.error]).toEqual([undefined, undefined]);
  await vi.advanceTimersByTimeAsync(14 * SECOND);
  expect(cache.catalog).toEqual({ offerings: [], priceProblem });
});
