import { setTimeout as sleep } from 'node:timers/promises';

/** Shorten it to see failures sooner while working on a test. */
const PATIENCE_MS = Number(process.env.TEST_PATIENCE_MS ?? 90_000);

/** Repeats the assertion until it stops throwing, and returns what it returns. Returning `false` is a failure too. */
export async function eventually<T>(assertion: () => T | Promise<T>, { timeoutMs = PATIENCE_MS } = {}): Promise<T> {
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
