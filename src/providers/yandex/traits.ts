import type { Placement } from '../../model/offering.js';
import { GIB } from '../../model/quantity.js';
import type { Traits } from '../../model/traits.js';

type Brackets = [upTo: number, share: number][];

const CPU: Brackets = [
  [1, 0.06],
  [2, 0.01],
  [4, 0.005],
  [Infinity, 0.0025],
];
const MEMORY_GIB: Brackets = [
  [4, 0.25],
  [8, 0.2],
  [16, 0.1],
  [128, 0.06],
  [Infinity, 0.02],
];

const reservedOf = (amount: number, brackets: Brackets) =>
  brackets.reduce(
    (sum, [upTo, share], index) => sum + share * Math.max(0, Math.min(amount, upTo) - (brackets[index - 1]?.[0] ?? 0)),
    0,
  );

export function traitsOf({ zone, cpu, memoryBytes }: Placement & { cpu: number; memoryBytes: number }): Traits {
  return {
    volumes: {
      driver: 'disk-csi-driver.mks.ycloud.io',
      labels: { 'failure-domain.beta.kubernetes.io/zone': zone },
      attachLimit: 56,
    },
    reserved: {
      cpu: Math.round(1000 * reservedOf(cpu, CPU)),
      memory: Math.round(GIB * reservedOf(memoryBytes / GIB, MEMORY_GIB)),
    },
  };
}
