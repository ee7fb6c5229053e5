import { describe, expect, it } from 'vitest';
import { RESOURCE_GROUP } from '../../providers/azure/subject.js';
import { groupScenario } from '../../support/group-scenario.js';
import { describeGroupCloud } from '../../support/group-suite.js';
import { eventually, useSandbox } from '../../support/sandbox.js';

const sandbox = useSandbox();

const TAINT = { key: 'dedicated', value: 'web', effect: 'NoSchedule' };
const SUBNETS = `${RESOURCE_GROUP}/providers/Microsoft.Network/virtualNetworks/main/subnets`;
const SNAPSHOT = `${RESOURCE_GROUP}/providers/Microsoft.ContainerService/snapshots/golden`;

const changing = (change) => (field, template, properties) => ({ field, template, request: { properties }, change });
const [inPlace, rotates, newNodes] = [changing('in-place'), changing('rotates'), changing('new-nodes')];

describeGroupCloud(sandbox, 'azure', [
  inPlace(
    'labels and taints',
    { labels: { tier: 'web' }, taints: [TAINT] },
    { nodeLabels: { tier: 'web' }, nodeTaints: ['dedicated=web:NoSchedule'] },
  ),
  newNodes('cloudTags', { cloudTags: { team: 'web' } }, { tags: { team: 'web' } }),
  rotates('resources', { resources: { memory: '16Gi' } }, { vmSize: 'Standard_D4as_v5' }),
  rotates('a zone', { constraints: { 'topology.kubernetes.io/zone': ['westeurope-3'] } }, { availabilityZones: ['3'] }),
  rotates('spot', { constraints: { 'karpenter.sh/capacity-type': ['spot'] } }, { scaleSetPriority: 'Spot' }),
  rotates('disk.size', { disk: { size: '200Gi' } }, { osDiskSizeGB: 200 }),
  rotates('kubelet.maxPods', { kubelet: { maxPods: 50 } }, { maxPods: 50 }),
  // That each of these rotates by itself is shown in test/providers/azure/fields.test.ts.
  rotates(
    'the azure block',
    {
      azure: {
        podSubnetID: `${SUBNETS}/pods`,
        snapshotID: SNAPSHOT,
        kubeletConfig: { podMaxPids: 500 },
        linuxOSConfig: { sysctls: { 'net.core.somaxconn': 8192 } },
      },
    },
    {
      podSubnetID: `${SUBNETS}/pods`,
      creationData: { sourceResourceId: SNAPSHOT },
      kubeletConfig: { podMaxPids: 500 },
      linuxOSConfig: { sysctls: { netCoreSomaxconn: 8192 } },
    },
  ),
]);
