// What AKS refuses in a PUT, beyond the shape of its body.
import { isDeepStrictEqual } from 'node:util';
import type { SimulatedGroup } from '../../cloud/group.js';
import type { HttpAnswer } from '../../http-server.js';
import { failure } from './answers.js';
import { type Properties, propertiesOf, settingsOf } from './resources.js';

const CHANGEABLE = new Set(['count', 'tags', 'nodeLabels', 'nodeTaints', 'upgradeSettings', 'orchestratorVersion']);

export const invalid = (message: string) => failure(400, 'InvalidParameter', message);

const minorOf = (version: string) => Number(version.split('.')[1]);

export function refuseSettings(name: string, pool: Properties, controlPlane: string): HttpAnswer | undefined {
  const { labels, taints, tags } = settingsOf(pool);
  const behind = minorOf(controlPlane) - minorOf(pool.orchestratorVersion ?? controlPlane);
  if (!/^[a-z][a-z0-9]{0,11}$/.test(name)) return invalid('A name is a letter and up to 11 letters and digits.');
  if (behind < 0 || behind > 2) return failure(400, 'NodePoolMcVersionIncompatible', 'The versions are too far apart.');
  if (Object.keys(labels).some((key) => /^kubernetes\.(azure\.com|io)\//.test(key)))
    return invalid('A label is reserved.');
  if (Object.keys(tags).some((key) => /[<>%&\\?/]/.test(key))) return invalid('A tag name has a reserved character.');
  if (pool.mode === 'User') return undefined;
  if (pool.count < 1) return invalid('agentPoolProfile.count of a system pool must be at least 1.');
  if (pool.scaleSetPriority === 'Spot' || pool.vmSize.startsWith('Standard_B') || pool.maxPods < 30)
    return invalid('A system pool is not spot, is not of the B series, and has room for 30 pods.');
  const isRestricted = taints.some(({ key, effect }) => key !== 'CriticalAddonsOnly' && effect !== 'PreferNoSchedule');
  return isRestricted ? failure(400, 'SystemPoolHasRestrictedTaint', 'Only CriticalAddonsOnly is allowed.') : undefined;
}

/** A property that the PUT leaves out goes back to its default, which is a change too. */
export function refuseChange(group: SimulatedGroup, after: Record<string, unknown>): HttpAnswer | undefined {
  const before: Record<string, unknown> = propertiesOf(group);
  const changed = Object.keys({ ...before, ...after }).find(
    (key) => !CHANGEABLE.has(key) && !isDeepStrictEqual(before[key], after[key]),
  );
  return changed
    ? failure(400, 'PropertyChangeNotAllowed', `Changing property '${changed}' is not allowed.`)
    : undefined;
}
