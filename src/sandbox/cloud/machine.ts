import type { KubeletConfig } from '../kubelets/kubelet-config.js';
import type { CatalogRow } from './catalog.js';

/** `unheard-of` stands for a state that the cloud added after the operator was written. */
export type MachineState = 'starting' | 'running' | 'stopped' | 'unheard-of' | 'removed';

/** What the kubelet on a machine is doing. `dead` also covers one that has not started. */
export type KubeletState = 'dead' | 'not-ready' | 'ready';

export interface MachineSpec {
  provider: string;
  /** Chosen by the front, in its cloud's format, from `SimulatedCloud.nextNumber`. */
  id: string;
  name: string;
  /** What the cloud's metadata service calls it, where that is not its name. */
  hostname?: string;
  type: string;
  region: string;
  zone: string;
  capacityType: CatalogRow['capacityType'];
  providerID: string;
  image: string;
  tags: Record<string, string>;
  userData: string;
  /** Set on a machine of a managed group, which the cloud joins with no user data. */
  managed?: { groupId: string; kubelet: KubeletConfig };
  diskGiB?: number;
  /** The launch request as it came over the wire. */
  request: unknown;
}

export interface Machine extends MachineSpec {
  offering: CatalogRow;
  state: MachineState;
  kubelet: KubeletState;
  launchedAt: number;
  /** When it first ran. */
  ranAt?: number;
  removedAt?: number;
  /** How many pods, other than a DaemonSet's, were on it when it was removed. */
  podsAtRemoval?: number;
  /** The launch was accepted and then died, which removed the machine. */
  launchFailed?: boolean;
  /** The providerID that its Node gets, where a fault made that a wrong one. */
  wrongProviderID?: string;
  /** Why it has not joined the cluster: what its console would say. */
  joinProblem?: string;
}

/** What Kubernetes shows of a machine's Node. DaemonSets' pods and finished ones are not counted. */
export interface Occupancy {
  pods: number;
  cordoned: boolean;
}

export interface HistoryEntry {
  at: number;
  event: 'launched' | 'removed';
  machine: Machine;
}
