import { awsFront } from '../../../src/sandbox/fronts/aws/index.js';
import { PAGE_SIZE } from '../../../src/sandbox/fronts/aws/instances.js';

export const aws = {
  front: awsFront,
  accounts: { aws: {} },
  offering: {
    provider: 'aws',
    instanceType: 'm6i.large',
    region: 'eu-central-1',
    zone: 'eu-central-1b',
    capacityType: 'on-demand',
    arch: 'amd64',
  },
  pageSize: PAGE_SIZE,
  wrongCredentials: { accessKeyId: 'SANDBOXKEY', secretAccessKey: 'not-the-secret' },
};
