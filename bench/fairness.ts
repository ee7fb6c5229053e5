// Whether a small pool has to wait for a large one.
import { fleetOf } from '../test/support/manifests.js';
import { type Figure, type Inputs, median } from './benchmark.js';
import { grow, QUIET_KUBELETS, type Rig, startRig, until } from './rig.js';

const ROUNDS = 5;

export async function* fairness({ nodes = 2000 }: Inputs): AsyncIterable<Figure> {
  const rig = await startRig(QUIET_KUBELETS);
  try {
    await rig.apply(fleetOf('bench'));
    await grow(rig, 'warm-up', 3);
    const alone = await smallPools(rig, 'alone');

    let launching = true;
    const crowd = grow(rig, 'crowd', nodes).then(() => (launching = false));
    await until(rig, () => rig.cloud.machines('crowd-').length >= nodes / 10);
    const beside = await smallPools(rig, 'beside');
    if (!launching)
      throw new Error('the large pool was Ready before the small ones, so they were not measured beside it');
    await crowd;

    yield { what: `0 to 3 nodes Ready alone, median of ${ROUNDS}`, value: alone, unit: 'ms' };
    yield { what: `the same while another pool launches ${nodes}`, value: beside, unit: 'ms' };
    yield { what: 'the second over the first', value: beside / alone, unit: '', atMost: 3 };
  } finally {
    await rig.stop();
  }
}

async function smallPools(rig: Rig, prefix: string): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await grow(rig, `${prefix}-${round}`, 3));
  return median(times);
}
