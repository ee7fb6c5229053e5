import type { Group, Member } from '../../../src/model/group.js';
import type { Family, Roster, Seat } from '../../../src/planning/group/types.js';

export const BY_ID: Family['rules'] = { maxSize: 100, removal: 'by-id', updates: ['labels', 'taints'] };
export const BY_COUNT: Family['rules'] = { ...BY_ID, removal: 'by-count' };

export const groupOf = (fields: Partial<Group> = {}): Group => ({
  provider: 'scaleway',
  instanceType: 'DEV1-M',
  region: 'fr-par',
  zone: 'fr-par-1',
  capacityType: 'on-demand',
  id: 'id',
  name: 'g1',
  tags: {},
  version: '1.34',
  size: 0,
  state: 'ready',
  cloudState: 'ready',
  labels: {},
  taints: [],
  ...fields,
});

export const memberOf = (id: string, fields: object = {}): Member => ({
  id,
  state: 'running',
  cloudState: 'ready',
  ...fields,
});

export const seatOf = (id: string, fields: Partial<Seat> = {}): Seat => ({
  id,
  gone: false,
  stage: 'staying',
  idle: false,
  ...fields,
});

/** A group whose members `m0`, `m1`, ... have FleetNodes at these stages. Its size is their number, unless it is given. */
export function rosterOf(stages: Seat['stage'][], group: Partial<Group> = {}, rest: Partial<Roster> = {}): Roster {
  const seats = stages.map((stage, index) => seatOf(`m${index}`, { stage }));
  const members = seats.map(({ id }) => memberOf(id));
  return { group: groupOf({ size: stages.length, ...group }), members, seats, stuck: false, ...rest };
}

export const familyWith = (rosters: Roster[], fields: Partial<Family> = {}): Family => ({
  rules: BY_ID,
  rosters,
  waiting: [],
  withdrawn: [],
  mayHideMembers: false,
  settings: { labels: {}, taints: [] },
  ...fields,
});
