export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };

export const DURATION_PATTERN = /^(\d{1,5}(ms|s|m|h|d))+$/;

/** Milliseconds in a duration such as `1h30m`, which a schema has already accepted. */
export function parseDuration(duration: string): number {
  let total = 0;
  for (const [, count, unit = ''] of duration.matchAll(/(\d+)([a-z]+)/g)) total += Number(count) * (UNITS[unit] ?? NaN);
  return total;
}

/** RFC 3339 to the second, as Kubernetes writes times. */
export function timestamp(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** The time as Kubernetes keeps it, to compare with a `creationTimestamp`. */
export const toTheSecond = (time: number) => Math.floor(time / SECOND) * SECOND;
