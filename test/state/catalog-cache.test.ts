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
