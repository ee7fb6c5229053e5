// The most pools that a cluster may have, and one more.
import { MAX_POOLS } from '../src/crds/nodepool.js';
import { SECOND } from '../src/model/duration.js';
import { fleetOf, poolOf } from '../test/support/manifests.js';
import type { Figure } from './benchmark.js';
import { startMeter } from './meter.js';
import { QUIET_KUBELETS, startRig, until } from './rig.js';

export async function* pools(): AsyncIterable<Figure> {
  const rig = await startRig(QUIET_KUBELETS);
  try {
    const meter = startMeter(rig.operator);
    const applyPool = (name: string) => rig.apply(poolOf(name, { fleet: 'bench', replicas: 1 }));
    await rig.apply(fleetOf('bench'));
    const startedAt = Date.now();
    for (let index = 0; index < MAX_POOLS; index++) await applyPool(`pool-${index}`);
    await until(rig, async () => (await rig.get('Fleet', 'bench')).status.ready === MAX_POOLS, SECOND);
    yield { what: `${MAX_POOLS} pools of one node Ready`, value: (Date.now() - startedAt) / SECOND, unit: 's' };
    const { cpuSeconds, peakMiB, longestStallMs } = await meter();
    yield { what: 'CPU', value: cpuSeconds, unit: 's' };
    yield { what: 'peak memory', value: peakMiB, unit: 'MiB' };
    yield { what: 'longest event loop stall', value: longestStallMs, unit: 'ms', atMost: 250 };

    const reason = async () =>
      (await rig.get('NodePool', 'surplus')).status.conditions?.find(({ type }) => type === 'Ready')?.reason;
    const appliedAt = Date.now();
    await applyPool('surplus');
    await until(rig, async () => (await reason()) !== undefined);
    if ((await reason()) !== 'TooManyPools') throw new Error(`one pool more was not refused: it is ${await reason()}`);
    yield { what: 'one pool more is refused in', value: Date.now() - appliedAt, unit: 'ms' };

    const deletedAt = Date.now();
    await rig.delete('NodePool', 'pool-0');
    await until(rig, async () => (await reason()) === 'Ready');
    yield { what: 'it is Ready after another is deleted in', value: Date.now() - deletedAt, unit: 'ms' };
  } finally {
    await rig.stop();
  }
}
