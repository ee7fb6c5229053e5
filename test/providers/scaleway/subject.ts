import { scalewayFront } from '../../../src/sandbox/fronts/scaleway/index.js';

export const scaleway = {
  front: scalewayFront,
  accounts: { scaleway: { clusterId: '11111111-1111-1111-1111-111111111111', region: 'fr-par' } },
  offering: {
    provider: 'scaleway',
    instanceType: 'PRO2-XXS',
    region: 'fr-par',
    zone: 'fr-par-2',
    capacityType: 'on-demand',
    arch: 'amd64',
  },
  pageSize: 100,
  wrongCredentials: { secretKey: 'not-the-key' },
};
