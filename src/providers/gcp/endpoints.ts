import { ProviderError } from '../../model/provider-error.js';
import type { ProviderContext } from '../contract.js';

/** The only places that a credential goes to. The operator's settings can move them; a manifest or a Secret cannot. */
export const ENDPOINTS = {
  gcp: 'https://compute.googleapis.com/compute/v1',
  'gcp-billing': 'https://cloudbilling.googleapis.com/v1',
  'gcp-oauth': 'https://oauth2.googleapis.com',
  'gcp-sts': 'https://sts.googleapis.com/v1',
  'gcp-metadata': 'http://metadata.google.internal/computeMetadata/v1',
};
export type Service = keyof typeof ENDPOINTS;

/** Once Compute Engine is moved, no service keeps its default, so that a stand-in is never mixed with the real thing. */
export function endpointOf(endpoints: ProviderContext['endpoints'], service: Service): string {
  const moved = endpoints[service];
  if (moved !== undefined) return moved.replace(/\/+$/, '');
  if (endpoints.gcp === undefined) return ENDPOINTS[service];
  throw new ProviderError(`--cloud-endpoints names gcp, so it must also name ${service}`, {
    kind: 'invalid',
    scope: [],
  });
}
