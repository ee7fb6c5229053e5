import { setTimeout as sleep } from 'node:timers/promises';

export interface BackoffRange {
  firstMs: number;
  maxMs: number;
}

/** Doubles with each failure, counted from 1. Up to a quarter is taken off, so that clients do not return in step. */
export function backoffMs(failures: number, { firstMs, maxMs }: BackoffRange): number {
  return Math.min(firstMs * 2 ** (failures - 1), maxMs) * (1 - Math.random() / 4);
}

/** Waits, and returns early without an error when the signal aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(Math.max(ms, 0), undefined, { signal }).catch(() => undefined);
}
