import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseDuration, timestamp } from '../../src/model/duration.js';
import { formatBytes, formatMoney, GIB, MIB, parseQuantity } from '../../src/model/quantity.js';
import { tagValue } from '../../src/model/tags.js';

it.each([
  [undefined, 0],
  [4, 4],
  ['1.5', 1.5],
  ['500m', 0.5],
  ['1e3', 1000],
  ['1k', 1000],
  ['16G', 16e9],
  ['1E', 1e18],
  ['3911512Ki', 4_005_388_288],
  ['1.5Gi', 1536 * MIB],
  ['1Ti', 1024 * GIB],
])('the quantity %s is %d', (quantity, amount) => {
  expect(parseQuantity(quantity)).toBe(amount);
});

it.each([
  [0, '0Gi'],
  [4 * GIB, '4Gi'],
  [3.75 * GIB, '3840Mi'],
  [8e9, '8G'],
  [MIB + 1, '2Mi'],
])('%d bytes are written %s', (bytes, text) => {
  expect(formatBytes(bytes)).toBe(text);
});

it.each([
  [0, '0.00'],
  [120, '120.00'],
  [0.1 + 0.2, '0.30'],
  [0.0081234, '0.008123'],
])('the amount %d is written %s', (amount, text) => {
  expect(formatMoney(amount)).toBe(text);
});

it.each([
  ['0s', 0],
  ['500ms', 500],
  ['1m500ms', 60_500],
  ['1h30m', 5_400_000],
  ['30d', 2_592_000_000],
])('the duration %s is %d ms', (duration, ms) => {
  expect(parseDuration(duration)).toBe(ms);
});

it('a timestamp is cut to the second', () => {
  expect(timestamp(1999)).toBe('1970-01-01T00:00:01Z');
});

it('a tag value suits every cloud, and never changes, since machines carry it', () => {
  expect([tagValue('web-eu'), tagValue('web.eu')]).toEqual(['web-eu', 'web-eu-33408d5b52']);
  const property = fc.property(fc.string({ maxLength: 100, size: 'max' }), (name) =>
    /^[a-z0-9][a-z0-9-]{0,62}$/.test(tagValue(name)),
  );
  fc.assert(property, { seed: 1 });
});
