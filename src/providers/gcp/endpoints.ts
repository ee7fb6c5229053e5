import { endpointFinder } from '../endpoints.js';

/** The only places that a credential goes to. The operator's settings can move them; a manifest or a Secret cannot. */
export const ENDPOINTS = {
  gcp: 'https://compute.googleapis.com/compute/v1',
  'gcp-billing': 'https://cloudbilling.googleapis.com/v1',
  'gcp-oauth': 'https://oauth2.googleapis.com',
  'gcp-sts': 'https://sts.googleapis.com/v1',
  'gcp-metadata': 'http://metadata.google.internal/computeMetadata/v1',
};

export const endpointOf = endpointFinder(ENDPOINTS, 'gcp');
