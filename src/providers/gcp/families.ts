// What Compute Engine's API does not say about a machine type.
import type { Architecture } from '../../model/offering.js';
import type { MachineType } from './wire.js';

/** The families that boot from Persistent Disk. Every later one takes Hyperdisk, and most of them nothing else. */
const PERSISTENT_DISK = new Set('a2 c2 c2d c3 c3d e2 f1 g1 g2 h3 m1 m2 m3 n1 n2 n2d t2a t2d z3'.split(' '));
const ARM = new Set(['t2a', 'c4a', 'n4a', 'a4x']);
const NO_LIVE_MIGRATION = new Set(['h3', 'h4d']);

export const familyOf = (type: string) => type.replace(/-.*/, '');
const isMetal = (type: string) => type.endsWith('-metal');

export function bootDiskType(type: string): string {
  return PERSISTENT_DISK.has(familyOf(type)) && !isMetal(type) ? 'pd-balanced' : 'hyperdisk-balanced';
}

export const canMigrate = (type: string) => !NO_LIVE_MIGRATION.has(familyOf(type)) && !isMetal(type);

/** Not every type states its architecture. */
export function architectureOf({ name, architecture }: MachineType): Architecture {
  return architecture === 'ARM64' || (architecture !== 'X86_64' && ARM.has(familyOf(name))) ? 'arm64' : 'amd64';
}
