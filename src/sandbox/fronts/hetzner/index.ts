import type { Front } from '../../cloud/front.js';
import { serveFront } from '../../cloud/http-front.js';
import { RateLimit } from '../../cloud/rate-limit.js';
import { Actions } from './actions.js';
import { notFound, refuse } from './answers.js';
import { BUILT_IN, catalogRoutes, PROVIDER } from './catalog.js';
import { resourceRoutes } from './resources.js';
import { serverRoutes } from './servers.js';

export const TOKEN = 'sandbox-hetzner-token';

export const hetznerFront: Front = {
  provider: PROVIDER,
  catalog: BUILT_IN,

  async start(cloud) {
    const actions = new Actions(cloud);
    const rateLimit = new RateLimit(3600, 1);
    const server = await serveFront(cloud, {
      provider: PROVIDER,
      routes: [...serverRoutes(cloud, actions), actions.route(), ...catalogRoutes(cloud), ...resourceRoutes()],
      rateLimit,
      authorized: ({ headers }) => headers.authorization === `Bearer ${TOKEN}`,
      refuse,
      noSuchRoute: () => notFound('route'),
      headers() {
        const { burst, remaining, perSecond } = rateLimit;
        const fullAt = Math.ceil(Date.now() / 1000 + (burst - remaining) / perSecond);
        return { 'ratelimit-limit': `${burst}`, 'ratelimit-remaining': `${remaining}`, 'ratelimit-reset': `${fullAt}` };
      },
    });
    return { endpoints: { hetzner: `${server.origin}/v1` }, secret: { token: TOKEN }, close: () => server.close() };
  },
};
