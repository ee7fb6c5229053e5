import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats the assertion until it stops throwing, and returns what it returns. Returning `false` is a failure too. */
export async function eventually<T>(assertion: () => T | Promise<T>, { timeoutMs = 60_000 } = {}): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let waitMs = 20; ; waitMs = Math.min(waitMs * 1.5, 250)) {
    try {
      const result = await assertion();
      if (result === false) throw new Error(`still false after ${timeoutMs} ms: ${assertion.toString()}`);
      return result;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(waitMs);
  }
}
