// A preview, for people.
import { groupBy } from '../model/collections.js';
import { firstFew, plural } from '../model/problem.js';
import type { Machine } from '../operator/preview/pool-report.js';
import type { FleetPreview, PoolPreview, Preview } from '../operator/preview/preview.js';
import type { Edit } from '../planning/edits.js';
import { printable } from './output.js';

const ACTIONS = { create: 'is created', update: 'is edited', none: 'is not edited' };
const EFFECTS = { inPlace: 'in place', newNodes: 'for new nodes', replace: 'replaces nodes that do not satisfy it' };

export function planText({ fleets, changesPending, ignoredKinds }: Preview): string {
  const pools = fleets.flatMap((fleet) => fleet.pools);
  const count = (of: (pool: PoolPreview) => readonly unknown[]) => pools.flatMap(of).length;
  const summary = [
    `${count(({ launch }) => launch)} to launch`,
    `${count(({ replace }) => replace)} to replace`,
    `${count(({ inPlace }) => inPlace?.nodes ?? [])} to change in place`,
    `${count(({ remove }) => remove)} to remove`,
  ];
  const blocked = pools.filter(({ blockedBy }) => blockedBy).length;
  return [
    ...fleets.flatMap((fleet) => [...fleetLines(fleet), '']),
    ...(fleets.length === 0 ? ['There is no Fleet or NodePool in the input.'] : []),
    ...(ignoredKinds.length > 0 ? [`Not planned: ${firstFew(ignoredKinds, 6)}.`] : []),
    (changesPending ? `Nodes: ${summary.join(', ')}.` : 'No changes.') +
      (blocked > 0 ? ` Blocked: ${plural(blocked, 'pool')}.` : ''),
  ]
    .map(printable)
    .join('\n');
}

const indented = (lines: readonly string[]) => lines.map((line) => `  ${line}`);

function fleetLines({
  name,
  exists,
  action,
  edits,
  unreadableClouds,
  ownCredentials,
  pools,
  cost,
}: FleetPreview): string[] {
  return [
    `Fleet ${name} ${exists ? ACTIONS[action] : 'does not exist'}`,
    ...indented([
      ...edits.map(editLine),
      ...unreadableClouds.map(({ message }) => `! cannot read ${message}`),
      ...ownCredentials.map(({ message }) => `! ${message}`),
      ...pools.flatMap(poolLines),
      `Fleet cost: ${costText(cost)}`,
    ]),
  ];
}

function poolLines(pool: PoolPreview): string[] {
  const { nodes, inPlace, startsAfter, blockedBy, warning } = pool;
  const launches = [...groupBy(pool.launch, machineText)].map(
    ([machine, { length }]) => `+ launch ${length} x ${machine}`,
  );
  const markings = [
    ...(inPlace?.add ?? []).map((one) => `add ${one}`),
    ...(inPlace?.remove ?? []).map((one) => `remove ${one}`),
  ];
  return [
    `NodePool ${pool.name} ${ACTIONS[pool.action]}: ${fromTo(String(nodes.before), plural(nodes.after, 'node'), nodes.before === nodes.after)}`,
    ...indented([
      ...pool.edits.map(editLine),
      ...pool.adopt.map((node) => `= adopt ${node}, which runs already`),
      ...launches,
      ...pool.replace.map(
        (one) => `± replace ${one.node} (${one.machine.instanceType}) with ${machineText(one.with)}: ${one.detail}`,
      ),
      ...(inPlace ? [`~ change ${plural(inPlace.nodes.length, 'node')} in place: ${markings.join(', ')}`] : []),
      ...pool.remove.map(({ node, machine, detail }) => `- remove ${node} (${machine.instanceType}): ${detail}`),
      ...pool.held.map(({ node, detail }) => `! cannot replace ${node} yet: ${detail}`),
      ...(startsAfter ? [`! starts later: ${startsAfter.message}`] : []),
      ...(blockedBy ? [`! blocked (${blockedBy.reason}): ${blockedBy.message}`] : []),
      ...(warning && warning.message !== blockedBy?.message ? [`! ${warning.message}`] : []),
      `cost: ${costText(pool.cost)}`,
    ]),
  ];
}

function editLine({ field, from, to, effect }: Edit): string {
  const value = (one: unknown) => JSON.stringify(one) ?? 'unset';
  return `${field}: ${value(from)} -> ${value(to)} (${EFFECTS[effect]})`;
}

function machineText({ provider, instanceType, zone, capacityType, hourlyCost }: Machine): string {
  if (instanceType === null) return 'a machine of unknown type and cost';
  const price = hourlyCost === null ? 'an unknown price' : `${hourlyCost} an hour`;
  return `${provider} ${instanceType}${capacityType === 'spot' ? ' spot' : ''} in ${zone} at ${price}`;
}

const fromTo = (before: string, after: string, same = before === after) => (same ? after : `${before} -> ${after}`);

function costText({ currency, before, after }: PoolPreview['cost']): string {
  const per = (period: 'hourly' | 'monthly') =>
    fromTo(before[period] ?? 'unknown', after[period] ?? 'unknown') + (currency ? ` ${currency}` : '');
  return `${per('hourly')} an hour, ${per('monthly')} a month`;
}
