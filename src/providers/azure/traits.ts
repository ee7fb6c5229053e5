import { MIB } from '../../model/quantity.js';
import type { Traits } from '../../model/traits.js';
import type { Offering } from '../../model/offering.js';
import { NO_ZONE } from './catalog.js';

const SPOT_TAINT = { key: 'kubernetes.azure.com/scalesetpriority', value: 'spot', effect: 'NoSchedule' } as const;
/** 20 for each of 110 pods, and 50. */
const MOST_RESERVED_MEMORY = 2250 * MIB;

export function traitsOf({
  cpu,
  memoryBytes,
  zone,
  capacityType,
}: Pick<Offering, 'cpu' | 'memoryBytes' | 'zone' | 'capacityType'>): Traits {
  return {
    reserved: { cpu: Math.min(60 + 20 * cpu, 100 + 10 * cpu), memory: Math.min(MOST_RESERVED_MEMORY, memoryBytes / 4) },
    volumes: {
      driver: 'disk.csi.azure.com',
      labels: { 'topology.disk.csi.azure.com/zone': zone === NO_ZONE ? '' : zone },
      // What most series allow. A real Node tells the exact number.
      attachLimit: Math.min(2 * cpu, 32),
    },
    taints: capacityType === 'spot' ? [SPOT_TAINT] : [],
  };
}
