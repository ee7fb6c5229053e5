import { expect, test } from 'vitest';
import { Metrics } from '../../src/telemetry/metrics.js';

test('forgetting a pool drops all of its counters, and no others', async () => {
  const metrics = new Metrics();
  for (const pool of ['gone', 'kept']) {
    metrics.launches.inc({ fleet: 'prod', pool, provider: 'hetzner', reason: 'ScaleUp' });
    metrics.launchFailures.inc({ fleet: 'prod', pool, provider: 'hetzner', reason: 'quota' });
    metrics.disruptions.inc({ fleet: 'prod', pool, reason: 'Outdated' });
  }
  await metrics.forgetPools((pool) => pool === 'gone');
  const { body } = await metrics.render();
  expect(body.match(/pool="\w+"/g)).toEqual(Array(3).fill('pool="kept"'));
});
