import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readPages } from '../../../src/providers/hetzner/paging.js';
import { failureOf } from '../rig.js';

const itemsOf = (count) => Array.from({ length: count }, (_, id) => ({ id }));
const pageOf = (all, page, size) => ({
  items: all.slice((page - 1) * size, page * size),
  more: page * size < all.length,
  total: all.length,
});

describe('readPages', () => {
  it.each([
    [0, 1],
    [50, 1],
    [51, 2],
    [500, 12],
    [5000, 125],
  ])('reads %i items in at most %i calls', async (count, most) => {
    const all = itemsOf(count);
    let calls = 0;
    expect(await readPages('servers', async (page, size) => (calls++, pageOf(all, page, size)))).toEqual(all);
    expect(calls).toBeLessThanOrEqual(most);
  });

  it('misses nothing that existed throughout, even when deletions and launches leave the total as it was', async () => {
    const change = fc.record({ deletions: fc.array(fc.nat(), { maxLength: 12 }), replaced: fc.boolean() });
    const changes = fc.array(change, { maxLength: 4 });
    const property = fc.asyncProperty(fc.integer({ min: 50, max: 300 }), changes, async (count, pending) => {
      const all = itemsOf(count);
      let [next, calls] = [count, 0];
      const listed = await readPages('servers', async (page, size) => {
        const answer = { ...pageOf(all, page, size), total: null };
        const { deletions, replaced } = pending[calls++] ?? { deletions: [] };
        for (const index of deletions) {
          all.splice(index % all.length, 1);
          if (replaced) all.push({ id: next++ });
        }
        return answer;
      });
      const ids = new Set(listed.map(({ id }) => id));
      expect(all.filter(({ id }) => id < count && !ids.has(id))).toEqual([]);
      expect(ids.size).toBe(listed.length);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it.each([
    ['a short page', () => ({ items: itemsOf(3), more: true, total: null }), 'items missing'],
    ['a last page below the total', () => ({ items: [], more: false, total: 3 }), 'items missing'],
    ['the same page again', (_, size) => ({ items: itemsOf(size), more: true, total: null }), 'does not end'],
    ['later pages that are empty', (page, size) => pageOf(itemsOf(page > 1 ? 0 : 80), page, size), 'kept changing'],
  ])('refuses %s', async (_, read, why) => {
    expect((await failureOf(readPages('servers', async (page, size) => read(page, size)))).message).toContain(why);
  });
});
