import { Cron } from 'croner';
import type { Window } from '../crds/disruption.js';
import { soonest } from '../model/collections.js';
import { parseDuration } from '../model/duration.js';

export interface WindowState {
  open: boolean;
  /** When the next one opens, while none is open. */
  opensAt?: number;
}

export function unknownTimeZone(windows: readonly Window[] = []): string | undefined {
  return windows.find(({ timeZone }) => {
    try {
      new Intl.DateTimeFormat('en', { timeZone }).format(0);
      return false;
    } catch {
      return true;
    }
  })?.timeZone;
}

/** A window starts at a local time and lasts for elapsed time. A start that daylight saving skips moves later. */
export function windowState(windows: readonly Window[] | undefined, now: number): WindowState {
  if (!windows?.length) return { open: true };
  const starts = windows.map(({ days, start, duration, timeZone = 'UTC' }) => {
    const [hour, minute] = start.split(':').map(Number);
    const schedule = new Cron(`${minute} ${hour} * * ${days?.join(',') ?? '*'}`, { timezone: timeZone });
    return schedule.nextRun(new Date(now - parseDuration(duration)))?.getTime() ?? Infinity;
  });
  return starts.some((start) => start <= now) ? { open: true } : { open: false, opensAt: soonest(now, starts) };
}
