import { describeGroupCloud } from '../../support/group-suite.js';
import { useSandbox } from '../../support/sandbox.js';

const GIB = 2 ** 30;
const TAINT = { key: 'dedicated', value: 'web', effect: 'NoSchedule' };

const rotates = (field, template, nodeTemplate, rest = {}) => ({ field, template, request: { nodeTemplate, ...rest }, change: 'rotates' });

const sandbox = useSandbox();

// test/providers/yandex/fields.test.ts takes each field by itself.
describeGroupCloud(sandbox, 'yandex', [
  { field: 'labels', template: { labels: { tier: 'web' } }, request: { nodeLabels: { tier: 'web' } }, change: 'in-place' },
  { field: 'taints', template: { taints: [TAINT] }, request: { nodeTaints: [{ ...TAINT, effect: 'NO_SCHEDULE' }] }, change: 'new-nodes' },
  { field: 'cloudTags', template: { cloudTags: { team: 'web' } }, request: { labels: { team: 'web' } }, change: 'new-nodes' },
  {
    field: "the Fleet's security groups",
    fleet: { yandex: { securityGroupIds: ['enp0example'] } },
    request: { nodeTemplate: { networkInterfaceSpecs: [{ securityGroupIds: ['enp0example'] }] } },
    change: 'new-nodes',
  },
  rotates('resources', { resources: { memory: '16Gi' } }, { resourcesSpec: { cores: 2, memory: 16 * GIB } }),
  rotates('the capacity type', { constraints: { 'karpenter.sh/capacity-type': ['spot'] } }, { schedulingPolicy: { preemptible: true } }),
  rotates(
    'the block for Yandex',
    { yandex: { instanceName: 'web-{instance.short_id}', networkInterfaces: [{ nat: true }, { index: 1, ipv4: false, ipv6: true }] } },
    {
      name: 'web-{instance.short_id}',
      networkInterfaceSpecs: [{ primaryV4AddressSpec: { oneToOneNatSpec: { ipVersion: 'IPV4' } } }, { primaryV6AddressSpec: {} }],
    },
  ),
]);
