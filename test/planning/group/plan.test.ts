import { describe, expect, it } from 'vitest';
import { ProviderError } from '../../../src/model/provider-error.js';
import { planFamily } from '../../../src/planning/group/plan.js';
import { clusterProblem } from '../../../src/planning/group/roster.js';
import type { Family, Roster, Step } from '../../../src/planning/group/types.js';
import { BY_COUNT, BY_ID, familyWith, memberOf, rosterOf, seatOf } from './fixtures.js';

const staying = (count: number) => Array.from({ length: count }, () => 'staying' as const);
const names = (count: number) => Array.from({ length: count }, (_, index) => `w${index}`);
const LOCKED = { state: 'changing', operation: { name: 'Scaling', since: 0 } } as const;

function brief(step: Step): string {
  if (step.kind === 'create') return `create ${step.count}`;
  const head = `${step.kind} ${step.group.name}`;
  if (step.kind === 'grow') return `${head} to ${step.from + step.count}`;
  if (step.kind === 'cancel') return `${head} to ${step.size}`;
  return step.kind === 'update' ? head : [head, ...step.members.map(({ id }) => id)].join(' ');
}

const plan = (rosters: Roster[], fields: Partial<Family> = {}) => planFamily(familyWith(rosters, fields));
const steps = (rosters: Roster[], fields: Partial<Family> = {}) => plan(rosters, fields).steps.map(brief);

describe('growth', () => {
  it('creates a group for all that wait, and grows one in a single write', () => {
    expect(steps([], { waiting: names(3) })).toEqual(['create 3']);
    expect(steps([rosterOf(staying(2))], { waiting: names(4) })).toEqual(['grow g1 to 6']);
  });

  it('does not order again what an earlier write has ordered', () => {
    const growing = rosterOf(staying(2), { size: 5, state: 'changing' });
    expect(steps([growing], { waiting: names(3) })).toEqual([]);
    expect(steps([growing], { waiting: names(4) })).toEqual(['grow g1 to 6']);
  });

  it('counts from the members when the size that was read is below them', () => {
    expect(steps([rosterOf(staying(50), { size: 3 })], { waiting: names(4) })).toEqual(['grow g1 to 54']);
  });

  it('writes nothing while a member is neither shown nor known to be gone', () => {
    const partial = rosterOf(['staying', 'drained', 'staying'], {}, { members: [memberOf('m0'), memberOf('m1')] });
    expect(plan([partial], { waiting: names(4), withdrawn: ['x'] })).toMatchObject({ steps: [], released: [] });
  });

  it('spreads what a group cannot hold over further groups', () => {
    const rules = { ...BY_ID, maxSize: 4 };
    expect(steps([], { rules, waiting: names(9) })).toEqual(['create 4']);
    expect(steps([rosterOf(staying(3))], { rules, waiting: names(3) })).toEqual(['grow g1 to 4']);
    expect(steps([rosterOf(staying(4))], { rules, waiting: names(2) })).toEqual(['create 2']);
  });

  it('waits for a locked group, names the operation, and goes elsewhere once it is stuck', () => {
    const locked = rosterOf(staying(2), LOCKED);
    const waited = plan([locked], { waiting: names(1) });
    expect(waited.steps).toEqual([]);
    expect(waited.blocked.get('g1')?.message).toBe('waiting for group g1 (Scaling, since 1970-01-01T00:00:00Z)');
    expect(steps([{ ...locked, stuck: true }], { waiting: names(1) })).toEqual(['create 1']);
  });

  it.each(['stopped', 'deleting', 'unknown'] as const)('passes over a group that is %s', (state) => {
    expect(steps([rosterOf(['drained'], { state })], { waiting: names(1) })).toEqual(['create 1']);
  });
});

describe('binding', () => {
  const free = (...members) => rosterOf([], { size: members.length }, { members });
  const pairs = (roster, fields) => plan([roster], fields).bindings.map(({ fleetNode, id }) => `${fleetNode}=${id}`);

  it('gives the best members to those that still want one, and comes before any write', () => {
    const roster = free(memberOf('bad', { state: 'failed' }), memberOf('slow', { state: 'pending' }), memberOf('up'));
    expect(pairs(roster, { waiting: ['a', 'b'], withdrawn: ['c'] })).toEqual(['a=up', 'b=slow', 'c=bad']);
    expect(steps([roster], { waiting: names(9) })).toEqual([]);
  });

  it('gives a member whose Node names a FleetNode to that one, or to none', () => {
    const roster = free(memberOf('x', { owner: 'b' }), memberOf('y', { owner: 'lost' }));
    expect(pairs(roster, { waiting: ['a', 'b'] })).toEqual(['b=x']);
  });

  it('binds no member that is on its way out', () => {
    expect(pairs(free(memberOf('x', { state: 'deleting' })), { waiting: ['a'] })).toEqual([]);
  });
});

describe('slots that nobody wants', () => {
  it('are kept while the cloud may still fill them, and so is their FleetNode', () => {
    const filling = rosterOf(staying(1), { size: 2, state: 'changing' });
    expect(plan([filling], { withdrawn: ['a', 'b'] })).toMatchObject({ steps: [], released: ['b'] });
  });

  it('pass to a FleetNode that waits', () => {
    const filling = rosterOf(staying(1), { size: 2, state: 'changing' });
    expect(plan([filling], { waiting: ['w'], withdrawn: ['a'] })).toMatchObject({ steps: [], released: ['a'] });
  });

  it("fail their FleetNodes with the cloud's reason, and are then given up", () => {
    const failure = new ProviderError('sold out', { kind: 'capacity' });
    const failed = rosterOf(staying(1), { size: 3, state: 'failed', failure });
    expect(plan([failed], { waiting: ['a', 'b'] })).toMatchObject({
      steps: [],
      failed: ['a', 'b'].map((fleetNode) => ({ fleetNode, failure })),
    });
    expect(steps([failed], { withdrawn: ['a', 'b'] })).toEqual(['cancel g1 to 1']);
  });

  it('are given up without a FleetNode only after long, and when Kubernetes agrees with the short list', () => {
    const short = rosterOf(staying(1), { size: 100, state: 'failed' }, { stuck: true });
    expect(steps([{ ...short, stuck: false }])).toEqual([]);
    expect(steps([short], { mayHideMembers: true })).toEqual([]);
    expect(steps([short])).toEqual(['cancel g1 to 1']);
  });

  it('are given up in a group that never stops trying, once it has no machine to lose', () => {
    const trying = (members) => rosterOf(staying(members), { size: 2, state: 'changing' }, { stuck: true });
    expect([steps([trying(1)]), steps([trying(0)])]).toEqual([[], ['cancel g1 to 0']]);
  });

  it('take the group with them where it cannot be empty', () => {
    const failed = rosterOf([], { size: 1, minSize: 1, state: 'failed' });
    expect(steps([failed], { withdrawn: ['a'] })).toEqual(['delete g1']);
  });
});

describe('removal', () => {
  it('names the drained members, and no others', () => {
    const roster = rosterOf(['staying', 'retiring', 'deleted', 'drained', 'removing', 'drained'], { size: 5 });
    expect(steps([roster])).toEqual(['remove g1 m3 m5']);
  });

  it('deletes a group only when it is empty and nothing waits for it', () => {
    expect(steps([rosterOf([])])).toEqual(['delete g1']);
    expect(steps([rosterOf([])], { waiting: ['a'] })).toEqual(['grow g1 to 1']);
    expect(steps([rosterOf(['deleted'], { size: 0 })])).toEqual([]);
  });

  it('deletes a group that cannot be empty together with its last drained members', () => {
    expect(steps([rosterOf(['drained', 'drained'], { minSize: 1 })])).toEqual(['delete g1 m0 m1']);
    expect(steps([rosterOf(['drained', 'deleted'], { minSize: 1 })])).toEqual(['remove g1 m0']);
  });

  it('keeps the last member of a group that the cloud needs', () => {
    const { steps: none, blocked } = plan([rosterOf(['drained'], {}, { mustKeep: 'the last system pool' })]);
    expect([none, blocked.get('g1')]).toEqual([[], { reason: 'LastGroup', message: 'the last system pool' }]);
  });
});

describe('removal by count', () => {
  const rules = BY_COUNT;

  it('takes all drained nodes at once when every other has pods, and else one at a time', () => {
    const roster = rosterOf(['drained', 'drained', 'staying']);
    expect(steps([roster], { rules })).toEqual(['remove g1 m0 m1']);
    const seats = [...roster.seats.slice(0, 2), seatOf('m2', { idle: true })];
    expect(steps([{ ...roster, seats }], { rules })).toEqual(['remove g1 m0']);
  });

  it('does not lower the size twice for one node, nor while a slot is empty', () => {
    expect(steps([rosterOf(['drained', 'staying'], { size: 1 })], { rules })).toEqual([]);
    expect(steps([rosterOf(['drained', 'staying'], { size: 3 })], { rules })).toEqual([]);
  });

  it('does not grow a group from which the cloud has yet to take a node', () => {
    expect(steps([rosterOf(['staying', 'staying'], { size: 1 })], { rules, waiting: ['a'] })).toEqual([]);
  });

  it.each(['retiring', 'deleted', 'removing'] as const)(
    'keeps a new node out of a group with one that is %s',
    (stage) => {
      const losing = rosterOf([stage, 'staying']);
      expect(steps([losing], { rules, waiting: ['a'] })).toEqual(['create 1']);
      expect(steps([losing, rosterOf([], { name: 'g2' })], { rules, waiting: ['a'] })).toEqual(['grow g2 to 1']);
    },
  );

  it('keeps a replacement out of the group of its predecessor, though that is not marked yet', () => {
    const seats = [seatOf('m0', { replaced: true }), seatOf('m1')];
    expect(steps([rosterOf(staying(2), {}, { seats })], { rules, waiting: ['a'] })).toEqual(['create 1']);
    expect(steps([rosterOf(staying(2))], { rules, waiting: ['a'] })).toEqual(['grow g1 to 3']);
  });

  it.each(['staying', 'retiring'] as const)('waits while a shielded node that is %s has no pods', (stage) => {
    const beside = (idle) => {
      const seats = [
        seatOf('m0', { stage: 'drained', idle: true }),
        seatOf('m1', { stage, idle, shield: 'it has a volume' }),
      ];
      return [rosterOf(['drained', stage], {}, { seats })];
    };
    expect(plan(beside(true), { rules }).blocked.get('g1')).toEqual({
      reason: 'EmptyNodeAtRisk',
      message: expect.stringContaining('it has a volume'),
    });
    expect(steps(beside(true), { rules })).toEqual([]);
    expect(steps(beside(false), { rules })).toEqual(['remove g1 m0']);
    expect(steps(beside(true))).toEqual(['remove g1 m0']);
  });

  it('waits while the last pods of another drain end, since the cloud may take that node for empty', () => {
    const beside = (emptying) => {
      const seats = [
        seatOf('m0', { stage: 'drained', idle: true }),
        seatOf('m1', { stage: 'retiring', idle: false, emptying }),
      ];
      return [rosterOf(['drained', 'retiring'], {}, { seats })];
    };
    expect([steps(beside(true), { rules }), steps(beside(false), { rules })]).toEqual([[], ['remove g1 m0']]);
    expect(steps(beside(true))).toEqual(['remove g1 m0']);
  });

  it('stops after the cloud took the wrong node, and replaces that in a new group', () => {
    const seats = [seatOf('m0', { stage: 'drained' }), seatOf('m1', { gone: true })];
    const missed = plan([rosterOf(['drained'], {}, { seats })], { rules, waiting: ['a'] });
    expect(missed.steps.map(brief)).toEqual(['create 1']);
    expect(missed.blocked.get('g1')?.reason).toBe('WrongNodeRemoved');
  });
});

describe('labels and taints', () => {
  const [a, b] = [
    { key: 'a', effect: 'NoSchedule' },
    { key: 'b', value: '1', effect: 'NoExecute' },
  ] as const;
  const roster = rosterOf(staying(1), { labels: { x: '1', y: '2' }, taints: [a, b] });

  it('cause no write for their order or an empty value, or while the pool is absent', () => {
    const settings = { labels: { y: '2', x: '1' }, taints: [b, { ...a, value: '' }] };
    expect(steps([roster], { settings })).toEqual([]);
    expect(steps([roster], { settings: undefined })).toEqual([]);
  });

  it('are written only as far as the cloud changes them in place', () => {
    const [rules, settings] = [
      { ...BY_ID, updates: ['labels' as const] },
      { labels: { z: '3' }, taints: [] },
    ];
    expect(plan([roster], { rules, settings }).steps).toMatchObject([{ settings: { taints: [a, b] } }]);
    expect(steps([roster], { rules, settings: { ...settings, labels: roster.group.labels } })).toEqual([]);
  });
});

describe("the cloud's cluster", () => {
  it.each([
    ['running', undefined],
    ['busy', 'ClusterBusy'],
    ['unknown', 'ClusterBusy'],
    ['stopped', 'ClusterStopped'],
  ] as const)('when %s gives the reason %s, and is never a stall', (state, reason) => {
    const problem = clusterProblem('scaleway', { state, cloudState: 'word', version: '1.34' });
    expect(problem).toEqual(reason && { reason, message: 'scaleway: waiting for the cluster (word)' });
  });
});
