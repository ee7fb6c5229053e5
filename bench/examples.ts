import { PROVIDER_NAMES } from '../src/crds/clouds/index.js';
import { objectsIn, readText } from '../test/support/files.js';
import type { Rig } from './rig.js';

/** Applies every cloud's example Fleet, without its limits. Each is named after its cloud. */
export async function applyExampleFleets(rig: Rig): Promise<void> {
  for (const provider of PROVIDER_NAMES) {
    const fleet = objectsIn(readText(`examples/${provider}.yaml`)).find(({ kind }) => kind === 'Fleet');
    await rig.apply({ ...fleet, spec: { ...fleet.spec, limits: undefined } });
  }
}
