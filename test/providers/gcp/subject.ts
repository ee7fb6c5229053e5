import { Auth } from '../../../src/sandbox/fronts/gcp/auth.js';
import { gcpFront } from '../../../src/sandbox/fronts/gcp/index.js';

export const gcp = {
  front: gcpFront,
  accounts: { gcp: { projectId: 'my-project' } },
  offering: {
    provider: 'gcp',
    instanceType: 'e2-standard-2',
    region: 'europe-west4',
    zone: 'europe-west4-b',
    capacityType: 'on-demand',
    arch: 'amd64',
  },
  pageSize: 500,
  wrongCredentials: { 'key.json': new Auth().keyFile },
};
