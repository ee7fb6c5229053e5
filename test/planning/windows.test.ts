import { describe, expect, it } from 'vitest';
import type { Window } from '../../src/crds/disruption.js';
import { timestamp } from '../../src/model/duration.js';
import { windowState } from '../../src/planning/windows.js';

const berlin = (start: string, duration = '1h', days?: Window['days']) => ({
  start,
  duration,
  days,
  timeZone: 'Europe/Berlin',
});

function stateAt(windows: Window[] | undefined, time: string) {
  const { open, opensAt } = windowState(windows, Date.parse(time));
  return open ? 'open' : timestamp(opensAt ?? NaN);
}

// In 2026 Berlin skips 02:00 to 03:00 on 29 March at 01:00Z, and has that hour twice on 25 October, from 00:00Z.
describe('windowState', () => {
  it.each<[string, Window, string, string]>([
    ['a moment before', { start: '02:00', duration: '4h' }, '2026-06-01T01:59:59.999Z', '2026-06-01T02:00:00Z'],
    ['the first moment', { start: '02:00', duration: '4h' }, '2026-06-01T02:00:00Z', 'open'],
    ['the last moment', { start: '02:00', duration: '4h' }, '2026-06-01T05:59:59.999Z', 'open'],
    ['the end', { start: '02:00', duration: '4h' }, '2026-06-01T06:00:00Z', '2026-06-02T02:00:00Z'],
    ['past midnight', berlin('23:00', '4h', ['Sun']), '2026-06-01T00:30:00Z', 'open'],
    ['over a weekend', berlin('18:00', '2d12h', ['Fri']), '2026-06-01T03:59:00Z', 'open'],
    [
      'the local day',
      { start: '08:00', duration: '1h', days: ['Mon'], timeZone: 'Pacific/Auckland' },
      '2026-05-31T20:30:00Z',
      'open',
    ],
    [
      'a zone off the hour',
      { start: '02:00', duration: '1h', timeZone: 'Asia/Kathmandu' },
      '2026-06-01T12:00:00Z',
      '2026-06-01T20:15:00Z',
    ],
    ['winter time', berlin('04:00'), '2026-03-27T12:00:00Z', '2026-03-28T03:00:00Z'],
    ['into summer time', berlin('04:00'), '2026-03-28T12:00:00Z', '2026-03-29T02:00:00Z'],
    ['a start that is skipped', berlin('02:30'), '2026-03-28T12:00:00Z', '2026-03-29T01:00:00Z'],
    ['within one that was skipped', berlin('02:30'), '2026-03-29T01:59:00Z', 'open'],
    ['after one that was skipped', berlin('02:30'), '2026-03-29T02:00:00Z', '2026-03-30T00:30:00Z'],
    ['elapsed time over the skip', berlin('01:00', '4h'), '2026-03-29T03:59:00Z', 'open'],
    ['a start that comes twice', berlin('02:30', '20m'), '2026-10-24T12:00:00Z', '2026-10-25T00:30:00Z'],
    ['within its first time', berlin('02:30', '20m'), '2026-10-25T00:40:00Z', 'open'],
    ['before its second time', berlin('02:30', '20m'), '2026-10-25T01:25:00Z', '2026-10-26T01:30:00Z'],
    ['at its second time', berlin('02:30', '20m'), '2026-10-25T01:40:00Z', '2026-10-26T01:30:00Z'],
    ['elapsed time over the repeat', berlin('01:00', '4h'), '2026-10-25T03:00:00Z', '2026-10-26T00:00:00Z'],
  ])('%s', (_, window, time, expected) => {
    expect(stateAt([window], time)).toBe(expected);
  });

  it('is always open without windows, and names the soonest of several', () => {
    expect([stateAt(undefined, '2026-06-01'), stateAt([], '2026-06-01')]).toEqual(['open', 'open']);
    expect(stateAt([berlin('02:00', '1h', ['Sat']), berlin('02:00', '1h', ['Wed'])], '2026-06-01T12:00:00Z')).toBe(
      '2026-06-03T00:00:00Z',
    );
  });
});
