import { describe, expect, it } from 'vitest';
import { MINUTE, timestamp } from '../../src/model/duration.js';
import { persistentVolume, podDisruptionBudget } from '../../src/model/kubernetes.js';
import { type DrainState, nextDrainStep } from '../../src/planning/drain.js';
import { budgetObstacle, doNotDisrupt, hostOfLocalVolume, isBoundToZone } from '../../src/planning/workloads.js';
import { metadataOf, nodeObject, NOW, podObject, ZONE } from './fixtures.js';

const START = { now: NOW, since: NOW - MINUTE, timeoutMs: undefined, voluntary: true, attachments: [] };
const next = (state: Partial<DrainState>) =>
  nextDrainStep({ ...START, node: nodeObject(), pods: [], ownPod: 'shop/operator', ...state });

function step(state: Partial<DrainState>): string {
  const result = next(state);
  if (result.drained) return result.timedOut ? 'timed out' : 'drained';
  return [result.waiting.reason, ...result.evict.map(({ metadata }) => metadata.name)].join(' ');
}

const web = podObject('web');
const dns = podObject('dns', { spec: { priority: 2e9 } });
const operator = podObject('operator');
const daemon = (spec = {}) => podObject('agent', { metadata: { ownerReferences: [{ kind: 'DaemonSet' }] }, spec });
const annotated = (annotations: object, phase = 'Running') => podObject('held', { metadata: { annotations }, phase });
const held = annotated({ 'nodefleet.dev/do-not-disrupt': 'true' });
const ending = (at: number) => podObject('web', { metadata: { deletionTimestamp: timestamp(at) } });
const dead = nodeObject({ ready: false });
const attachments = [{ volume: 'pv', claim: 'shop/data' }];

describe('nextDrainStep', () => {
  it.each<[string, Partial<DrainState>, string]>([
    [
      'pods that stay',
      { pods: [daemon(), podObject('job', { phase: 'Succeeded' }), annotated({ 'kubernetes.io/config.mirror': 'x' })] },
      'drained',
    ],
    ['workloads first', { pods: [operator, dns, web] }, 'Draining web'],
    ['critical pods only after those have left', { pods: [dns, ending(NOW + MINUTE)] }, 'Draining'],
    ['the operator last', { pods: [operator, dns] }, 'Draining dns'],
    ['do-not-disrupt', { pods: [web, held] }, 'DoNotDisrupt'],
    ['do-not-disrupt in a repair', { pods: [held], voluntary: false }, 'Draining held'],
    ['before drainTimeout', { pods: [web], timeoutMs: MINUTE + 1 }, 'Draining web'],
    ['at drainTimeout', { pods: [web, held], timeoutMs: MINUTE }, 'timed out'],
    ['a slow pod on a live node', { pods: [ending(NOW - MINUTE)] }, 'Draining'],
    ['a dead node within the grace period', { node: dead, pods: [ending(NOW + MINUTE)] }, 'Draining'],
    ['a dead node after it', { node: dead, pods: [ending(NOW)], attachments }, 'drained'],
    [
      'a pod that came back through the cordon',
      {
        pods: [
          podObject('back', {
            metadata: { creationTimestamp: timestamp(NOW) },
            spec: { tolerations: [{ operator: 'Exists' }] },
          }),
        ],
      },
      'drained',
    ],
    ['an attached volume', { attachments }, 'VolumesAttached'],
    [
      "a volume that only the Node's status shows",
      { node: nodeObject({ status: { volumesAttached: [{ name: 'pv' }] } }) },
      'VolumesAttached',
    ],
    [
      "a DaemonSet's volume",
      { attachments, pods: [daemon({ volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] })] },
      'drained',
    ],
  ])('%s', (_, state, expected) => {
    expect(step(state)).toBe(expected);
  });

  it('looks again when a grace period ends', () => {
    expect(next({ node: dead, pods: [ending(NOW + MINUTE)], timeoutMs: 60 * MINUTE })).toMatchObject({
      recheckAt: NOW + MINUTE,
    });
  });
});

describe('doNotDisrupt', () => {
  it.each([
    ['nodefleet.dev/do-not-disrupt', '', true],
    ['nodefleet.dev/do-not-disrupt', 'False', false],
    ['karpenter.sh/do-not-disrupt', 'True', true],
    ['cluster-autoscaler.kubernetes.io/safe-to-evict', 'false', true],
    ['cluster-autoscaler.kubernetes.io/safe-to-evict', 'true', false],
    ['cluster-autoscaler.kubernetes.io/scale-down-disabled', 'true', true],
  ])('%s: "%s" holds: %s', (key, value, holds) => {
    const annotations = { [key]: value };
    expect(doNotDisrupt(nodeObject(), [annotated(annotations)]) !== undefined).toBe(holds);
    expect(doNotDisrupt(nodeObject({ metadata: { annotations } }), []) !== undefined).toBe(holds);
    expect(doNotDisrupt(nodeObject(), [annotated(annotations, 'Succeeded')])).toBeUndefined();
  });
});

describe('budgetObstacle', () => {
  const budget = (disruptionsAllowed: number, app = 'web') =>
    podDisruptionBudget.parse({
      metadata: metadataOf('pdb', { namespace: 'shop' }),
      spec: { selector: { matchLabels: { app } } },
      status: { disruptionsAllowed },
    });

  it.each([
    [web, [budget(0)], 'pod shop/web on n1 cannot be evicted: PodDisruptionBudget shop/pdb allows no disruption'],
    [web, [budget(1), budget(1)], expect.stringContaining('more than one')],
    [web, [budget(1), budget(0, 'db')], undefined],
    [podObject('web', { ready: false }), [budget(0)], undefined],
  ])('case %#', (pod, budgets, message) => {
    expect(budgetObstacle([pod], () => budgets)?.message).toEqual(message);
  });
});

describe('a volume', () => {
  it.each([
    ['kubernetes.io/hostname', 'n1', false],
    ['topology.topolvm.io/node', 'n1', false],
    [ZONE, undefined, true],
    ['csi.hetzner.cloud/location', undefined, true],
  ])('pinned by %s is local to %s, and bound to a zone: %s', (key, host, zonal) => {
    const required = { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: ['n1'] }] }] };
    const volume = persistentVolume.parse({
      metadata: metadataOf('pv'),
      spec: { nodeAffinity: { required } },
      status: { phase: 'Bound' },
    });
    expect([hostOfLocalVolume(volume), isBoundToZone(volume)]).toEqual([host, zonal]);
  });
});
