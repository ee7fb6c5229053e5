import { describe, expect, it } from 'vitest';
import { asAnnotations, purposeMarks } from '../../src/model/marks.js';
import { desiredCount, generationsOf } from '../../src/state/pool-view.js';

const joined = (name: string, replaces: string[] = []) => ({
  metadata: { name, annotations: asAnnotations({ joinedAt: '2026-01-01T00:00:00Z', ...purposeMarks({}, replaces) }) },
});

it.each([
  ['grows with what it adopts', [joined('a'), joined('b', ['long-gone'])], 2],
  ['does not grow with a replacement for a node that it keeps after all', [joined('a'), joined('b', ['a'])], 1],
  ['does not shrink with a loss', [], 1],
])('a pool without replicas %s', (_, fleetNodes, count) => {
  expect(desiredCount({ spec: {}, status: { desired: 1 } }, fleetNodes)).toBe(count);
});

describe('generationsOf', () => {
  const of = (pool, fleet) => generationsOf({ metadata: pool } as never, { fleet: { metadata: fleet } } as never);
  const [first, edited] = [{ generation: 1 }, { generation: 2 }];
  const deleted = { generation: 2, deletionTimestamp: '2026-01-01T00:00:00Z' };

  it('changes with an edit, and not with a deletion, which would make a stopped pool buy again', () => {
    expect([of(first, first), of(edited, first), of(first, edited)]).toEqual(['1/1', '2/1', '1/2']);
    expect([of(deleted, first), of(first, deleted)]).toEqual(['1/1', '1/1']);
  });
});
