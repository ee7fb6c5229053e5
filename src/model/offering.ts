import type { ProviderName } from '../crds/clouds/index.js';

export type Architecture = 'amd64' | 'arm64';
export type CapacityType = 'on-demand' | 'spot';

/** What is bought, and where. */
export interface Placement {
  provider: ProviderName;
  instanceType: string;
  region: string;
  zone: string;
  capacityType: CapacityType;
}

export interface Offering extends Placement {
  family: string;
  arch: Architecture;
  cpu: number;
  memoryBytes: number;
  gpus: number;
  /** The model is written without its maker (L4, H100), and the maker in lower case (nvidia, amd). */
  accelerator?: { name: string; maker: string };
  /** Set where the disk comes with the type and cannot be chosen. */
  diskBytes?: number;
  /** The type cannot sustain its listed CPUs. */
  burstable: boolean;
  price?: { hourly: number; currency: string };
}

export interface Catalog {
  offerings: Offering[];
  /** Why prices are missing or old, when they are. */
  priceProblem?: string;
}

export function placementKey({ provider, instanceType, zone, capacityType }: Placement): string {
  return `${provider}/${instanceType}/${zone}/${capacityType}`;
}
