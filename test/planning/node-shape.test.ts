import { describe, expect, it } from 'vitest';
import type { Node } from '../../src/model/kubernetes.js';
import { type NodeShape, nodePatch, pendingStartupTaint, UNREGISTERED_TAINT } from '../../src/planning/node-shape.js';
import { nodeObject } from './fixtures.js';

const taint = (key: string) => ({ key, effect: 'NoSchedule' as const });
const SHAPE: NodeShape = {
  fleetNode: 'n1',
  wanted: { labels: { tier: 'web' }, taints: [taint('ours')] },
  atLaunch: undefined,
  providerID: 'hcloud://1',
  retiring: false,
  cordon: false,
};

function merge(target, patch) {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch ?? target;
  const merged = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = merge(merged[key], value);
  }
  return merged;
}

/** Each shape in turn. One patch must be enough for each, or the operator would write at rest. */
function shaped(start: Node, ...changes: Partial<NodeShape>[]) {
  let node = start;
  for (const change of changes) {
    node = merge(node, nodePatch(node, { ...SHAPE, ...change }));
    expect(nodePatch(node, { ...SHAPE, ...change })).toBeUndefined();
  }
  return { ...node.spec, labels: node.metadata.labels, taints: node.spec.taints.map(({ key }) => key) };
}

describe('nodePatch', () => {
  const theirs = nodeObject({
    metadata: { labels: { team: 'a' } },
    spec: { taints: [taint('theirs'), UNREGISTERED_TAINT] },
  });
  const registered = { labels: { team: 'a', tier: 'web' }, taints: ['theirs', 'ours'], providerID: 'hcloud://1' };

  it("registers a Node, and later takes away only what is the pool's", () => {
    expect(shaped(theirs, {})).toEqual(registered);
    expect(shaped(theirs, {}, { wanted: { labels: {}, taints: [] } })).toMatchObject({
      labels: { team: 'a' },
      taints: ['theirs'],
    });
  });

  it('removes what the pool dropped while the machine booted', () => {
    const { labels, taints } = shaped(theirs, { atLaunch: { labels: { team: 'a' }, taints: [taint('theirs')] } });
    expect([labels, taints]).toEqual([{ tier: 'web' }, ['ours']]);
  });

  it('keeps labels and taints while the pool is absent', () => {
    expect(shaped(theirs, {}, { wanted: undefined })).toEqual(registered);
  });

  it("cordons, and lifts its own cordon but not a person's", () => {
    const leaving = { retiring: true, cordon: true };
    expect(shaped(theirs, leaving)).toMatchObject({
      unschedulable: true,
      taints: ['theirs', 'ours', 'nodefleet.dev/retiring'],
    });
    expect(shaped(theirs, leaving, {})).toEqual(registered);
    expect(shaped(nodeObject({ spec: { unschedulable: true } }), leaving, {}).unschedulable).toBe(true);
  });

  it('leaves the provider id to whoever else sets it', () => {
    const awaiting = nodeObject({ spec: { taints: [taint('node.cloudprovider.kubernetes.io/uninitialized')] } });
    expect(shaped(awaiting, {}).providerID).toBeUndefined();
    expect(shaped(nodeObject({ spec: { providerID: 'other://9' } }), {}).providerID).toBe('other://9');
  });

  it('writes taints only over the version that it read', () => {
    expect(nodePatch(theirs, SHAPE)).toMatchObject({ metadata: { resourceVersion: '1' } });
  });
});

it('pendingStartupTaint knows only the startup taints', () => {
  const node = nodeObject({ spec: { taints: [taint('ours'), taint('cni')] } });
  expect([pendingStartupTaint(node), pendingStartupTaint(node, [taint('cni')])]).toEqual([undefined, 'cni']);
});

it('pendingStartupTaint does not wait for a taint that the operator itself keeps on', () => {
  const node = nodeObject({ spec: { taints: [taint('ours')] } });
  expect(pendingStartupTaint(merge(node, nodePatch(node, SHAPE)), [taint('ours')])).toBeUndefined();
});
