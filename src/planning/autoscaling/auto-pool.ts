// The pool that a Fleet with `autoProvision` gets.
import type { Fleet } from '../../crds/fleet.js';
import { AUTO_POOL_LABEL, LABELS } from '../../crds/names.js';
import { LOWEST_WEIGHT, MAX_POOL_SIZE, type NodePool, type NodePoolSpec } from '../../crds/nodepool.js';
import { shortHash } from '../../model/tags.js';

const LONGEST_NAME = 63;
const USUAL = { [LABELS.arch]: 'amd64', [LABELS.capacityType]: 'on-demand' };

export function autoPoolName(fleet: string): string {
  const name = `${fleet}-auto`;
  return name.length <= LONGEST_NAME ? name : `${fleet.slice(0, 50).replace(/[.-]+$/, '')}-${shortHash(fleet, 6)}-auto`;
}

export const isAutoPool = ({ metadata, spec }: NodePool) => metadata.labels?.[AUTO_POOL_LABEL] === spec.fleet;

/** The Fleet's constraints and limits bound it, so it never has to change. Pools that people wrote come first. */
export function autoPoolFor(fleet: string) {
  const spec: NodePoolSpec = {
    fleet,
    autoscaling: { max: MAX_POOL_SIZE, weight: LOWEST_WEIGHT },
    template: { constraints: { [LABELS.arch]: ['amd64', 'arm64'], [LABELS.capacityType]: ['on-demand', 'spot'] } },
  };
  return { metadata: { name: autoPoolName(fleet), labels: { [AUTO_POOL_LABEL]: fleet } }, spec };
}

/** An image may not run on arm64, nor a workload survive spot, so where the Fleet is silent a pod has to ask for them. */
export function usualLabels(pool: NodePool, fleet: Fleet | undefined): Record<string, string> {
  const stated = Object.keys(fleet?.spec.constraints ?? {});
  return Object.fromEntries(Object.entries(USUAL).filter(([key]) => isAutoPool(pool) && !stated.includes(key)));
}
