import type { Front } from '../../cloud/front.js';
import { serveFront } from '../../cloud/http-front.js';
import { ManagedCluster } from '../../cloud/managed-cluster.js';
import { serveHttp } from '../../http-server.js';
import { PROVIDER, refuse, wrapped } from './answers.js';
import { Auth, PRINCIPAL } from './auth.js';
import { BUILT_IN, catalogRoutes, PRICES_PATH } from './catalog.js';
import { AgentPools } from './pools.js';
import { HABITS, specOf } from './resources.js';
import { vmRoutes } from './vms.js';

const FIRST_POOL = { count: 2, vmSize: 'Standard_D4as_v5', mode: 'System', type: 'VirtualMachineScaleSets' };

export const azureFront: Front = {
  provider: PROVIDER,
  catalog: BUILT_IN,

  async start(cloud) {
    const auth = new Auth();
    const cluster = new ManagedCluster(cloud, PROVIDER, HABITS);
    cluster.addForeign(specOf(cloud, 'nodepool1', { properties: FIRST_POOL }));
    const login = await serveHttp((request) => auth.handle(request));
    const apis = await serveFront(cloud, {
      provider: PROVIDER,
      routes: [...new AgentPools(cloud, cluster).routes(), ...vmRoutes(cloud, cluster), ...catalogRoutes(cloud)],
      authorized: (request) => request.url.pathname === PRICES_PATH || auth.authorized(request),
      refuse,
      noSuchRoute: () => wrapped(404, 'InvalidResourceType', 'The resource type could not be found.'),
    });
    return {
      endpoints: { azure: apis.origin, 'azure-login': login.origin, 'azure-prices': apis.origin },
      secret: PRINCIPAL,
      env: {
        AZURE_TENANT_ID: PRINCIPAL.tenantId,
        AZURE_CLIENT_ID: PRINCIPAL.clientId,
        AZURE_CLIENT_SECRET: PRINCIPAL.clientSecret,
      },
      async close() {
        await Promise.all([apis.close(), login.close()]);
      },
    };
  },
};
