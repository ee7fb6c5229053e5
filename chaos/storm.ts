import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../test/support/eventually.js';
import type { ChaosCloud } from './clouds.js';
import { EDITS, type Step } from './edits.js';
import { faultsOf } from './faults.js';
import { BUSY_POOLS } from './manifests.js';
import { PATIENCE } from './operators.js';
import { OUTAGES } from './outages.js';
import type { Random } from './random.js';
import type { World } from './world.js';

const PAUSE_MS = 1000;
const WARM_UP_MS = 15_000;
/** One fault in this many is an outage. */
const OUTAGE_EVERY = 13;

/**
 * Each cloud has its own run of faults and edits, and outages come in between. The seed fixes every run, but not how
 * the runs interleave with one another and with the operator.
 */
export async function storm(world: World, seeded: Random, faults: number): Promise<void> {
  const { clouds, sandbox } = world;
  const outages = Math.round(faults / OUTAGE_EVERY);
  const inClouds = faults - outages;
  let done = 0;

  async function strikeCloud(cloud: ChaosCloud, count: number): Promise<void> {
    // Dealt like cards, so that a short run meets many kinds.
    const deck = seeded.fork(cloud.name).shuffle(faultsOf(cloud));
    for (let index = 0; index < count && !sandbox.ended.aborted; index++) {
      const random = seeded.fork(`${cloud.name}/${index}`);
      if (random.int(0, 2) > 0) random.pick(EDITS)(stepOn(world, cloud, random.fork('edit')));
      await deck[index % deck.length](stepOn(world, cloud, random.fork('fault')));
      done++;
      do await sleep(PAUSE_MS);
      while (world.inOutage);
    }
  }

  async function causeOutages(): Promise<void> {
    const deck = seeded.fork('outages').shuffle(OUTAGES);
    for (let index = 0; index < outages; index++) {
      const random = seeded.fork(`outages/${index}`);
      // The operator gets some time to act between two of them.
      await sleep(4 * PAUSE_MS);
      await eventually(() => done >= (inClouds * (index + 0.5)) / outages, PATIENCE);
      world.inOutage = true;
      try {
        await deck[index % deck.length](stepOn(world, random.pick(clouds), random));
        await backAtWork(world);
      } finally {
        world.inOutage = false;
      }
    }
  }

  const shareOf = (index: number) => Math.ceil((inClouds - index) / clouds.length);
  await Promise.all([causeOutages(), ...clouds.map((cloud, index) => strikeCloud(cloud, shareOf(index)))]);
  await world.allUndone();
}

const stepOn = (world: World, cloud: ChaosCloud, random: Random): Step => ({
  world,
  random,
  cloud,
  pool: `${cloud.name}-${random.pick(BUSY_POOLS)}`,
});

/** A new leader first has to load and call each cloud, which takes a busy computer a while. */
async function backAtWork({ clouds, sandbox: { cloud } }: World): Promise<void> {
  const reads = () => clouds.map(({ name }) => cloud.calls[name].reads);
  const before = reads();
  const deadline = Date.now() + WARM_UP_MS;
  // A cloud whose Secret has gone is not called at all.
  while (Date.now() < deadline && reads().some((count, index) => count < before[index] + 2)) await sleep(100);
}
