import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Pacer } from '../../src/controllers/autoscaler/pacer.js';

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

const newPacer = () => new Pacer(() => undefined);

test('a lone pod is planned for almost at once, and one that is bound first not at all', () => {
  const pacer = newPacer();
  pacer.podWaits('a');
  expect(pacer.dueAt()).toBeLessThan(100);
  pacer.podLeftQueue('a');
  expect(pacer.dueAt()).toBeUndefined();
});

test('a stream of pods is cut into batches of a second', () => {
  const pacer = newPacer();
  for (let pod = 0; Date.now() < (pacer.dueAt() ?? Infinity); vi.advanceTimersByTime(20)) pacer.podWaits(String(pod++));
  expect(Date.now()).toBe(1000);
});

test('a plan that fails is due again, and one that succeeds is not', async () => {
  const pacer = newPacer();
  pacer.changed();
  await expect(pacer.run(() => Promise.reject(new Error('no')))).rejects.toThrow('no');
  expect(pacer.dueAt()).toBe(0);
  await pacer.run(() => Promise.resolve(undefined));
  expect(pacer.dueAt()).toBeUndefined();
});
