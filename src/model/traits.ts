import type { Taint } from '../crds/fields.js';
import type { Resources } from './resources.js';

/** What autoscaling has to know of a machine before it exists, beyond its size and price. */
export interface Traits {
  /** Set where every period that has begun is paid in full. */
  billingPeriodMs?: number;
  /** The cloud's CSI driver, with the labels that it puts on the Node and how many volumes it can attach there. */
  volumes?: { driver: string; labels: Record<string, string>; attachLimit: number };
  /** What a managed service keeps back from pods unless the template says otherwise. */
  reserved?: Resources;
  /** The most pods on a node unless the template says otherwise, where that is not the kubelet's default. */
  maxPods?: number;
  /** What the cloud itself puts on the Node, for good. */
  taints?: readonly Taint[];
}
