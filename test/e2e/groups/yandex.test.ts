import { describe, expect, it } from 'vitest';
import { groupScenario } from '../../support/group-scenario.js';
import { describeGroupCloud } from '../../support/group-suite.js';
import { eventually, useSandbox } from '../../support/sandbox.js';

const GIB = 2 ** 30;
const TAINT = { key: 'dedicated', value: 'web', effect: 'NoSchedule' };

const rotates = (field, template, nodeTemplate, rest = {}) => ({
  field,
  template,
  request: { nodeTemplate, ...rest },
  change: 'rotates',
});

const sandbox = useSandbox({ operator: { args: ['--inventory-interval', '2s'] } });

// test/providers/yandex/fields.test.ts takes each field by itself.
describeGroupCloud(sandbox, 'yandex', [
  {
    field: 'labels',
    template: { labels: { tier: 'web' } },
    request: { nodeLabels: { tier: 'web' } },
    change: 'in-place',
  },
  {
    field: 'taints',
    template: { taints: [TAINT] },
    request: { nodeTaints: [{ ...TAINT, effect: 'NO_SCHEDULE' }] },
    change: 'new-nodes',
  },
  {
    field: 'cloudTags',
    template: { cloudTags: { team: 'web' } },
    request: { labels: { team: 'web' } },
    change: 'new-nodes',
  },
  {
    field: "the Fleet's security groups",
    fleet: { yandex: { securityGroupIds: ['enp0example'] } },
    request: { nodeTemplate: { networkInterfaceSpecs: [{ securityGroupIds: ['enp0example'] }] } },
    change: 'new-nodes',
  },
  rotates('resources', { resources: { memory: '16Gi' } }, { resourcesSpec: { cores: 2, memory: 16 * GIB } }),
  rotates(
    'the capacity type',
    { constraints: { 'karpenter.sh/capacity-type': ['spot'] } },
    { schedulingPolicy: { preemptible: true } },
  ),
  rotates(
    'the block for Yandex',
    {
      yandex: {
        instanceName: 'web-{instance.short_id}',
        networkInterfaces: [{ nat: true }, { index: 1, ipv4: false, ipv6: true }],
      },
    },
    {
      name: 'web-{instance.short_id}',
      networkInterfaceSpecs: [
        { primaryV4AddressSpec: { oneToOneNatSpec: { ipVersion: 'IPV4' } } },
        { primaryV6AddressSpec: {} },
      ],
    },
  ),
]);

describe.concurrent('a group that shrinks by count', () => {
  const on = (name) => groupScenario(sandbox, 'yandex', name);
  const nodeOf = ({ managed }) => managed.kubelet.nodeName;

  it('notices that the cloud took another node, and replaces that in a new group before it shrinks again', async (context) => {
    const run = on('miss');
    const old = await run.start({ replicas: 2 });
    sandbox.fault({ kind: 'own-victim', namePrefix: run.namePrefix, count: 1 }, context);
    await run.edit({ replicas: 1 });
    const [replacement] = await run.replaced(old, 1);
    expect(run.sizes()).toEqual(['create 2', 'resize 1', 'create 1', 'resize 0', 'delete 0']);
    expect(run.writes()[3].startedAt).toBeGreaterThan(replacement.ranAt);
  });

  it('starts no drain while the cloud could take a protected node instead', async () => {
    const run = on('shield');
    const [kept, other] = await run.start({ replicas: 2 });
    await sandbox.patch('Node', nodeOf(kept), {
      metadata: { annotations: { 'nodefleet.dev/do-not-disrupt': 'true' } },
    });
    await run.replanned();
    await run.edit({ replicas: 1 });
    await eventually(async () =>
      expect(JSON.stringify((await run.pool()).status.conditions)).toContain('do-not-disrupt'),
    );
    expect([run.sizes(), (await sandbox.get('Node', nodeOf(other))).spec.unschedulable]).toEqual([
      ['create 2'],
      undefined,
    ]);

    await run.pin(nodeOf(kept));
    expect(await run.settled(1)).toEqual([kept]);
  });

  it('empties a machine that is off, so that the cloud prefers it to one that works', async (context) => {
    const run = on('off');
    const [stopped, working] = await run.start({ replicas: 2, repair: { after: '1s' } });
    await run.pin(nodeOf(stopped));
    await run.pin(nodeOf(working), { name: 'off-working' });
    sandbox.fault({ kind: 'own-victim', namePrefix: run.namePrefix }, context);
    sandbox.cloud.stop(stopped.id);
    expect(await run.replaced([stopped], 2)).toContain(working);
    expect([run.sizes(), run.undrained()]).toEqual([['create 2', 'create 1', 'resize 1'], []]);
  });
});
