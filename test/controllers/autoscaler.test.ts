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

test('a stream of pods is cut after a second and then every four, and a pod after it is alone again', async () => {
  const pacer = newPacer();
  const cuts: number[] = [];
  while (cuts.length < 3) {
    for (; Date.now() < (pacer.dueAt() ?? Infinity); vi.advanceTimersByTime(20)) pacer.podWaits(String(Date.now()));
    cuts.push(Date.now());
    await pacer.run(() => Promise.resolve(undefined));
  }
  expect(cuts).toEqual([1000, 5000, 9000]);
  vi.advanceTimersByTime(3000);
  pacer.podWaits('late');
  expect(pacer.dueAt()).toBeLessThan(Date.now() + 100);
});

test('a plan that fails is due again, and one that succeeds is not', async () => {
  const pacer = newPacer();
  pacer.changed();
  await expect(pacer.run(() => Promise.reject(new Error('no')))).rejects.toThrow('no');
  expect(pacer.dueAt()).toBe(0);
  await pacer.run(() => Promise.resolve(undefined));
  expect(pacer.dueAt()).toBeUndefined();
});
