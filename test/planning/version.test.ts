import { expect, it } from 'vitest';
import { launchVersion, satisfiesVersion, versionProblem } from '../../src/planning/version.js';

it.each([
  [undefined, 'v1.34.2', '1.34', undefined],
  ['auto', 'v1.34.2+k3s1', '1.34', undefined],
  ['auto', 'v1.100.0-eks-1.2', '1.100', undefined],
  ['1.31', 'v1.34.2', '1.31', undefined],
  ['1.30', 'v1.34.2', '1.30', 'version 1.30 is more than 3 minor versions behind the control plane (v1.34.2)'],
  ['1.35', 'v1.34.2', '1.35', 'version 1.35 is ahead of the control plane (v1.34.2)'],
])('version %s under %s launches %s', (wanted, controlPlane, launched, problem) => {
  expect([launchVersion(wanted, controlPlane), versionProblem(wanted, controlPlane)?.message]).toEqual([
    launched,
    problem,
  ]);
});

it.each([
  ['1.30', undefined, true],
  ['1.33', 'auto', false],
  ['1.35', 'auto', true],
  ['1.34', '1.33', false],
  ['1.33', '1.33', true],
])('a node at %s satisfies %s under 1.34: %s', (node, wanted, satisfies) => {
  expect(satisfiesVersion(node, wanted, 'v1.34.0')).toBe(satisfies);
});
