import type { HistoryEntry } from '../../src/sandbox/cloud/machine.js';

/** The most machines that ever existed at once. */
export function peakMachines(history: readonly HistoryEntry[]): number {
  let count = 0;
  let peak = 0;
  for (const { event } of history) {
    count += event === 'launched' ? 1 : -1;
    peak = Math.max(peak, count);
  }
  return peak;
}
