import type { Front } from '../../cloud/front.js';
import { serveFront } from '../../cloud/http-front.js';
import { RateLimit } from '../../cloud/rate-limit.js';
import { serveHttp } from '../../http-server.js';
import { PROVIDER, refuse } from './answers.js';
import { Auth } from './auth.js';
import { billingRoute } from './billing.js';
import { BUILT_IN, catalogRoutes } from './catalog.js';
import { instanceRoutes } from './instances.js';
import { Operations } from './operations.js';

export const gcpFront: Front = {
  provider: PROVIDER,
  catalog: BUILT_IN,

  async start(cloud) {
    const auth = new Auth();
    const operations = new Operations(cloud);
    const tokens = await serveHttp((request) => auth.handle(request));
    const apis = await serveFront(cloud, {
      provider: PROVIDER,
      routes: [...instanceRoutes(cloud, operations), operations.route(), ...catalogRoutes(cloud), billingRoute(cloud)],
      rateLimit: new RateLimit(1500, 25),
      authorized: (request) => auth.authorized(request),
      refuse,
      noSuchRoute: () => ({ status: 404, body: 'Not Found' }),
    });
    return {
      endpoints: {
        gcp: `${apis.origin}/compute/v1`,
        'gcp-billing': `${apis.origin}/billing/v1`,
        'gcp-oauth': `${tokens.origin}/oauth`,
        'gcp-sts': `${tokens.origin}/sts/v1`,
        'gcp-metadata': `${tokens.origin}/computeMetadata/v1`,
      },
      secret: { 'key.json': auth.keyFile },
      async close() {
        await Promise.all([apis.close(), tokens.close()]);
      },
    };
  },
};
