import { azureFront } from '../../../src/sandbox/fronts/azure/index.js';

export const RESOURCE_GROUP = '/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/sandbox';

export const azure = {
  front: azureFront,
  accounts: { azure: { clusterId: `${RESOURCE_GROUP}/providers/Microsoft.ContainerService/managedClusters/sandbox` } },
  offering: {
    provider: 'azure',
    instanceType: 'Standard_D2s_v5',
    region: 'westeurope',
    zone: 'westeurope-2',
    capacityType: 'on-demand',
    arch: 'amd64',
  },
  pageSize: 50,
  wrongCredentials: {
    tenantId: '11111111-1111-1111-1111-111111111111',
    clientId: 'not-the-application',
    clientSecret: 'not-the-secret',
  },
};
