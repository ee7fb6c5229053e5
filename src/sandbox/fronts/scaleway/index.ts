import type { Front } from '../../cloud/front.js';
import { serveFront } from '../../cloud/http-front.js';
import { ManagedCluster } from '../../cloud/managed-cluster.js';
import { notFound, refuse } from './answers.js';
import { BUILT_IN, catalogRoute, PROVIDER } from './catalog.js';
import { kapsuleRoutes, specOf } from './pools.js';
import { HABITS } from './resources.js';

const SECRET_KEY = 'sandbox-scaleway-secret-key';

export const scalewayFront: Front = {
  provider: PROVIDER,
  catalog: BUILT_IN,

  async start(cloud) {
    const cluster = new ManagedCluster(cloud, PROVIDER, HABITS);
    cluster.addForeign(specOf(cloud, { name: 'default', node_type: 'DEV1-M', zone: 'fr-par-1', size: 1 }));
    const server = await serveFront(cloud, {
      provider: PROVIDER,
      routes: [...kapsuleRoutes(cloud, cluster), catalogRoute(cloud)],
      authorized: ({ headers }) => headers['x-auth-token'] === SECRET_KEY,
      refuse,
      noSuchRoute: () => notFound('route'),
    });
    return { endpoints: { scaleway: server.origin }, secret: { secretKey: SECRET_KEY }, close: () => server.close() };
  },
};
