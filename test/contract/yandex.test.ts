import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { classify } from '../../src/providers/yandex/errors.js';
import { clusterOf, groupOf } from '../../src/providers/yandex/mapping.js';
import { METHODS } from '../../src/providers/yandex/methods.js';
import { decode } from '../../src/providers/yandex/protocol.js';
import { groupBody } from '../../src/sandbox/fronts/yandex/resources.js';
import { Cluster, NodeGroup, Operation } from '../../src/sandbox/fronts/yandex/stubs.js';
import { startGroupRig } from '../providers/group-contract-suite.js';
import { failureOf } from '../providers/rig.js';
import { yandex } from '../providers/yandex/subject.js';

const folder = process.env.NODEFLEET_CLOUD_DATA && join(process.env.NODEFLEET_CLOUD_DATA, 'yandex');
const present = Boolean(folder && existsSync(folder));
if (!present) console.log("skipped: NODEFLEET_CLOUD_DATA names no folder with samples from Yandex's documentation");
const load = (name) => parse(readFileSync(join(folder, name), 'utf8'));

/** The CLI prints the protocol's own field names, and the stubs read only camel case. */
function camelCased(value) {
  if (Array.isArray(value)) return value.map(camelCased);
  if (typeof value !== 'object' || value === null) return value;
  const rename = (key) => key.replaceAll(/_([a-z])/g, (_, letter) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [rename(key), camelCased(member)]));
}

/** Puts a sample on the wire with the vendor's stubs, and reads it as we read an answer. */
const read = ({ answer, schema }, stub, sample) =>
  schema.parse(decode(answer, stub.encode(stub.fromJSON(camelCased(sample))).finish()));

describe.runIf(present)("the samples in Yandex's documentation", () => {
  it('reads a node group', () => {
    expect(groupOf(read(METHODS.getGroup, NodeGroup, load('node-group.yaml')), [])).toEqual({
      provider: 'yandex',
      id: 'catkuapro07e********',
      name: 'k8s-labels-node',
      instanceType: 'standard-v2-2c-4g',
      region: 'ru-central1',
      zone: 'ru-central1-a',
      capacityType: 'on-demand',
      state: 'ready',
      cloudState: 'RUNNING',
      size: 1,
      version: '1.17',
      tags: {},
      labels: { 'apps/tier': 'backend', environment: 'production' },
      taints: [],
    });
  });

  it('reads operations, and the cluster in them', () => {
    const samples = load('cluster-operations.yaml');
    expect(samples).toHaveLength(2);
    for (const sample of samples) {
      const { id, description, created_at, response } = sample;
      const operation = read(METHODS.getOperation, Operation, sample);
      expect(operation).toEqual({ id, description, createdAt: Date.parse(created_at), done: true, error: null });
      // The samples leave out the master.
      const cluster = read(METHODS.getCluster, Cluster, { ...response, master: { version: '1.29' } });
      expect(clusterOf(cluster)).toEqual({ state: 'running', cloudState: 'RUNNING', healthy: true, version: '1.29' });
    }
  });

  it('classifies a refused token, which the front refuses in the same words', async () => {
    const { code, message } = load('error-unauthenticated.json');
    const documented = classify(code, message, false, []);
    expect(documented).toMatchObject({ kind: 'credentials', scope: [] });
    const { provider, cloud } = await startGroupRig(yandex);
    cloud.faults.add({ kind: 'revoked-token' });
    expect((await failureOf(provider.cluster())).message).toBe(documented.message);
  });

  it("holds the front's group, and the labels of its Nodes, to the samples", async () => {
    const { cloud, cluster, create } = await startGroupRig(yandex);
    await create('web1');
    const sample = camelCased(load('node-group.yaml'));
    const shown = NodeGroup.toJSON(NodeGroup.fromJSON(groupBody(cluster.group('web1'))));
    // The protocol marks these two as deprecated.
    const {
      nodeVersion,
      nodeTemplate: { v4AddressSpec, ...nodeTemplate },
      ...rest
    } = sample;
    expect(Object.keys(rest).filter((key) => !shown[key])).toEqual([]);
    expect(Object.keys(nodeTemplate).filter((key) => !shown.nodeTemplate[key])).toEqual([]);
    const labels = Object.keys(cloud.machines()[0].managed.kubelet.labels);
    expect(labels).toHaveLength(2);
    expect(Object.keys(load('node-labels.yaml'))).toEqual(expect.arrayContaining(labels));
  });
});
