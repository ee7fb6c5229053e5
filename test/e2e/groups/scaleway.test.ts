import { expect } from 'vitest';
import { describeGroupCloud } from '../../support/group-suite.js';
import { useSandbox } from '../../support/sandbox.js';

const ID = '22222222-2222-2222-2222-222222222222';
const TAINT = { key: 'dedicated', value: 'web', effect: 'NoSchedule' };

const rotates = (field, template, request) => ({ field, template, request, change: 'rotates' });

describeGroupCloud(useSandbox(), 'scaleway', [
  { field: 'labels', template: { labels: { tier: 'web' } }, request: { labels: { tier: 'web' } }, change: 'in-place' },
  { field: 'taints', template: { taints: [TAINT] }, request: { taints: [TAINT] }, change: 'in-place' },
  { field: "the Fleet's taints", fleet: { taints: [TAINT] }, request: { taints: [TAINT] }, change: 'in-place' },
  {
    field: 'cloudTags',
    template: { cloudTags: { team: 'web' } },
    request: { tags: expect.arrayContaining(['team=web']) },
    change: 'new-nodes',
  },
  rotates('resources', { resources: { memory: '16Gi' } }, { node_type: 'PRO2-XS' }),
  rotates('a zone', { constraints: { 'topology.kubernetes.io/zone': ['fr-par-3'] } }, { zone: 'fr-par-3' }),
  rotates('disk.size', { disk: { size: '50Gi' } }, { root_volume_size: 54e9 }),
  rotates('kubelet.maxPods', { kubelet: { maxPods: 50 } }, { kubelet_args: { maxPods: '50' } }),
  rotates('publicIP', { publicIP: false }, { public_ip_disabled: true }),
  rotates('rootVolumeType', { scaleway: { rootVolumeType: 'sbs_15k' } }, { root_volume_type: 'sbs_15k' }),
  rotates('placementGroupId', { scaleway: { placementGroupId: ID } }, { placement_group_id: ID }),
  rotates('securityGroupId', { scaleway: { securityGroupId: ID } }, { security_group_id: ID }),
  rotates(
    'kubeletArgs',
    { scaleway: { kubeletArgs: { registryBurst: '20' } } },
    { kubelet_args: { registryBurst: '20' } },
  ),
]);
