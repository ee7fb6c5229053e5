import type { SetAsideStatus } from '../crds/set-aside.js';
import type { Offering } from '../model/offering.js';

export const SCOPE_PARTS = ['provider', 'instanceType', 'family', 'capacityType', 'region', 'zone'] as const;

export function coversOffering(setAside: SetAsideStatus, offering: Offering): boolean {
  return SCOPE_PARTS.every((part) => setAside[part] === undefined || setAside[part] === offering[part]);
}

/** After this many failures that say nothing, the offering is taken to be at fault and the next one is tried. */
export const MOST_UNEXPLAINED_FAILURES = 4;
