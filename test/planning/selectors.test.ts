import { expect, it } from 'vitest';
import { admits, selects, tolerates } from '../../src/planning/selectors.js';
import { podObject } from './fixtures.js';

const labels = { tier: 'web', cores: '8' };
const taint = { key: 'gpu', value: 'yes', effect: 'NoSchedule' };

it.each([
  ['tier', 'In', ['db', 'web'], true],
  ['other', 'In', [''], false],
  ['tier', 'NotIn', ['web'], false],
  ['other', 'NotIn', ['web'], true],
  ['tier', 'Exists', [], true],
  ['constructor', 'Exists', [], false],
  ['tier', 'DoesNotExist', [], false],
  ['cores', 'Gt', ['10'], false],
  ['cores', 'Lt', ['10'], true],
  ['other', 'Lt', ['10'], false],
  ['tier', 'Like', ['web'], false],
])('%s %s %j is %s', (key, operator, values, selected) => {
  expect(selects({ matchExpressions: [{ key, operator, values }] }, labels)).toBe(selected);
});

it('an absent selector selects nothing, and an empty one everything', () => {
  expect([selects(undefined, labels), selects({ matchExpressions: [] }, labels)]).toEqual([false, true]);
});

it.each([
  [{ operator: 'Exists' }, true],
  [{ key: 'gpu', operator: 'Exists' }, true],
  [{ key: 'gpu', value: 'yes' }, true],
  [{ key: 'gpu' }, false],
  [{ key: 'cpu', operator: 'Exists' }, false],
  [{ operator: 'Exists', effect: 'NoExecute' }, false],
])('%j tolerates gpu=yes:NoSchedule: %s', (toleration, tolerated) => {
  expect(tolerates([toleration], taint)).toBe(tolerated);
});

const needs = (...nodeSelectorTerms: object[]) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});
const named = (name: string) => ({ matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }] });

it.each([
  [{ nodeSelector: { tier: 'web' } }, [], true],
  [{ nodeSelector: { tier: 'db' } }, [], false],
  [{}, [taint], false],
  [{}, [{ ...taint, effect: 'PreferNoSchedule' }], true],
  [needs(named('n2'), named('n1')), [], true],
  [needs(named('n2')), [], false],
  [needs({}), [], false],
])('a pod with %j is admitted under %j: %s', (spec, taints, admitted) => {
  expect(admits({ name: 'n1', labels, taints }, podObject('web', { spec }))).toBe(admitted);
});
