import { InvalidArgumentError } from 'commander';
import { DAY, DURATION_PATTERN, parseDuration } from '../model/duration.js';

export function durationArgument(text: string): number {
  if (text === '0') return 0;
  if (!DURATION_PATTERN.test(text)) throw new InvalidArgumentError('Expected a duration such as 500ms, 2s or 1m30s.');
  const milliseconds = parseDuration(text);
  if (milliseconds > DAY) throw new InvalidArgumentError('The longest duration is 1d.');
  return milliseconds;
}

export function positiveDurationArgument(text: string): number {
  const milliseconds = durationArgument(text);
  if (milliseconds === 0) throw new InvalidArgumentError('Expected more than zero.');
  return milliseconds;
}

export function countArgument(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Expected a whole number from 1 up.');
  return Number(text);
}
