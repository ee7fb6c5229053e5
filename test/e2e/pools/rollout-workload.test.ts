// A pool changes machine size under a Deployment with a PodDisruptionBudget.
import { expect, test } from 'vitest';
import { eventually, useSandbox } from '../../support/sandbox.js';
import { scenario } from '../../support/scenario.js';

const sandbox = useSandbox({ operator: false });
const ALONE = { args: ['--no-leader-election', '--launch-grace', '2s'] };
const pool = scenario(sandbox, 'web');

test('10 nodes roll with the budget kept, within maxSurge, and each pod moves once', async () => {
  await sandbox.startOperator(ALONE);
  const old = await pool.start({ replicas: 10, disruption: { maxSurge: 2 } });
  await pool.deploy(20, 18);
  const fewestAvailable = pool.watchAvailability();

  await pool.edit({ template: { resources: { cpu: 4 } } });
  const fresh = await pool.replaced(old, 10);
  expect(new Set(fresh.map(({ type }) => type))).toEqual(new Set(['cx33']));
  expect(pool.peakMachines()).toBe(12);
  expect(pool.launched()).toHaveLength(20);
  expect(await fewestAvailable()).toBeGreaterThanOrEqual(18);
  const evicted = sandbox.auditWrites().filter(({ resource, code }) => resource === 'pods/eviction' && code < 300);
  expect(new Set(evicted.map(({ name }) => name)).size).toBe(20);
});

test('the same holds with the operator killed at each step', async (context) => {
  pool.expireAbandonedEvictions(context);
  const old = pool.machines();
  const fewestAvailable = pool.watchAvailability();
  await sandbox.operator.kill();
  await pool.edit({ template: { resources: { cpu: 8 } } });

  const wrote = (resource, verb) => () =>
    sandbox.auditWrites().filter((write) => write.resource === resource && write.verb === verb).length;
  const steps = [
    wrote('fleetnodes', 'create'),
    () => pool.launched().length,
    async () => (await pool.nodes()).filter(({ spec }) => spec.unschedulable).length,
    wrote('pods/eviction', 'create'),
    wrote('fleetnodes', 'delete'),
    () => old.filter(({ state }) => state === 'removed').length,
    wrote('nodes', 'delete'),
  ];
  for (const progress of steps) {
    const before = await progress();
    const operator = sandbox.spawnOperator(ALONE);
    await operator.until(async () => (await progress()) !== before);
    await operator.kill();
  }

  await sandbox.startOperator(ALONE);
  await pool.replaced(old, 10);
  await eventually(async () => (await sandbox.get('Deployment', pool.name)).status.availableReplicas === 20);
  expect(pool.peakMachines()).toBe(12);
  expect(pool.launched()).toHaveLength(30);
  expect(await fewestAvailable()).toBeGreaterThanOrEqual(18);
});
