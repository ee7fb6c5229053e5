import { expect, it } from 'vitest';
import { deletionStep, machinesInTheWay, syncStep } from '../../src/planning/handover.js';

const handover = (changes) => ({ paused: false, owned: true, pools: [], fleetNodes: [], otherNodes: [], ...changes });
const named = (step) => step.reason ?? step;

it.each([
  [{ owned: false }, undefined, 'create'],
  [{ owned: false }, [], 'AlreadyExists'],
  [{ owned: false, adopt: true }, [], 'adopt'],
  [{}, [], 'rest'],
  [{}, ['aws'], 'update'],
  [{ paused: true }, undefined, 'Paused'],
  [{ paused: true, owned: false, adopt: true }, [], 'Paused'],
  [{ paused: true }, ['aws'], 'Paused'],
  [{ paused: true }, [], 'rest'],
])('with %j and the differences %j, the step is %s', (changes, differences, step) => {
  expect(named(syncStep(handover(changes), differences))).toBe(step);
});

it.each([
  [{}, 'delete'],
  [{ owned: false, adopt: true }, 'release'],
  [{ deletionPolicy: 'Orphan' }, 'release'],
  [{ deletionPolicy: 'Protect' }, 'DeletionProtected'],
  [{ paused: true }, 'Paused'],
  [{ pools: ['web'] }, 'WaitingForPools'],
  [{ fleetNodes: ['web-1'], deletionPolicy: 'Orphan' }, 'WaitingForPools'],
])('deleting with %j is %s', (changes, step) => {
  expect(named(deletionStep(handover(changes)))).toBe(step);
});

it('counts a Node without a FleetNode as a machine, and an empty pool as none', () => {
  expect(machinesInTheWay(handover({ otherNodes: ['web-1'] })).message).toContain('1 machine of its own (web-1)');
  expect(machinesInTheWay(handover({ pools: ['web'] }))).toBeUndefined();
});
