import type { Json } from './raw-api.js';

/** Another client of the simulated Cloudfleet, as its console would be. It shares no code with ours. */
export async function cloudfleetConsole(endpoints: Record<string, string>, secret: Record<string, string>) {
  const form = { grant_type: 'client_credentials', client_id: secret.tokenId, client_secret: secret.tokenSecret };
  const granted = await fetch(endpoints['cloudfleet-token'], { method: 'POST', body: new URLSearchParams(form) });
  const { access_token: accessToken }: Json = await granted.json();

  async function call(method: string, path: string, body?: object): Promise<Json> {
    const response = await fetch(`${endpoints.cloudfleet}/clusters/c1/fleets${path}`, {
      method,
      headers: { authorization: `Bearer ${accessToken}` },
      ...(body && { body: JSON.stringify(body) }),
    });
    if (response.status === 404) return undefined;
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  return {
    accessToken,
    get: (id: string) => call('GET', `/${id}`),
    create: (fleet: object) => call('POST', '', fleet),
    delete: (id: string) => call('DELETE', `/${id}`),
    edit: async (name: string, changes: object) => {
      const { id, ready, status_message, created_at, updated_at, ...settings } = await call('GET', `/${name}`);
      await call('PUT', `/${name}`, { ...settings, ...changes });
    },
  };
}
