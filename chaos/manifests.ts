// The Fleets, pools and workloads that a run starts with.
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { deploymentOf } from '../test/support/manifests.js';
import type { Json } from '../test/support/raw-api.js';

/** Each cloud's pools that are edited and harmed. They share their Fleet's limits with its steady pool. */
export const BUSY_POOLS = ['a', 'b'];
export const MOST_REPLICAS = 4;
export const DOOMED_FLEET = 'doomed';
/** Short enough that repair is quick to act on a false belief. */
const REPAIR = { after: '2s', joinTimeout: '20s' };
/** The pools that must not lose a node get all the time that a slow computer needs for their first ones. */
const PATIENT_REPAIR = { ...REPAIR, joinTimeout: '10m' };
export const DOOMED_REPAIR = { ...REPAIR, joinTimeout: '5s' };

function fromExample(cloud: string, fleetName: string, limits: object, pools: Record<string, object>): Json[] {
  const text = readFileSync(new URL(`../examples/${cloud}.yaml`, import.meta.url), 'utf8');
  const [fleet, pool] = parseAllDocuments(text).map((document) => document.toJS());
  return [
    { ...fleet, metadata: { name: fleetName }, spec: { ...fleet.spec, limits } },
    ...Object.entries(pools).map(([role, spec]) => ({
      ...pool,
      metadata: { name: `${fleetName}-${role}` },
      spec: { ...structuredClone(pool.spec), fleet: fleetName, ...spec },
    })),
  ];
}

const AUTOSCALING = { min: 1, max: MOST_REPLICAS, scaleDown: { after: '3s' } };

export const fleetOn = (cloud: string, autoscaled: boolean) =>
  fromExample(
    cloud,
    cloud,
    { nodes: 6 },
    {
      steady: { replicas: 2, repair: PATIENT_REPAIR },
      a: { replicas: 2, repair: REPAIR },
      b: { ...(autoscaled ? { replicas: undefined, autoscaling: AUTOSCALING } : { replicas: 1 }), repair: REPAIR },
    },
  );

export const doomedFleetOn = (cloud: string) =>
  fromExample(
    cloud,
    DOOMED_FLEET,
    {},
    {
      'bad-rollout': { replicas: 2, repair: PATIENT_REPAIR, disruption: { maxSurge: 2, maxUnavailable: 1 } },
      'never-joins': { replicas: 2, repair: DOOMED_REPAIR },
    },
  );

const leavesSoon = (state: string) => ({
  key: `node.kubernetes.io/${state}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 10,
});
const podSpec = (cpu: string, placement: object) => ({
  ...placement,
  tolerations: ['not-ready', 'unreachable'].map(leavesSoon),
  terminationGracePeriodSeconds: 2,
  containers: [{ name: 'app', image: 'app', resources: { requests: { cpu } } }],
});

/** The pods under a budget only prefer the cloud's busy pools, so that no drain is blocked for good. */
export function workloadOn(cloud: string, autoscaled: boolean): Json[] {
  const values = BUSY_POOLS.map((role) => `${cloud}-${role}`);
  const preference = { matchExpressions: [{ key: 'nodefleet.dev/pool', operator: 'In', values }] };
  const affinity = { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] } };
  const nodeSelector = { 'nodefleet.dev/pool': `${cloud}-b` };
  return [
    deploymentOf(cloud, 3, podSpec('10m', { affinity })),
    {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: cloud },
      spec: { maxUnavailable: 2, unhealthyPodEvictionPolicy: 'AlwaysAllow', selector: { matchLabels: { app: cloud } } },
    },
    ...(autoscaled ? [deploymentOf(`${cloud}-b`, 1, podSpec('1100m', { nodeSelector }))] : []),
  ];
}
