import type { Instance, InstanceState } from '../../model/instance.js';
import { placementOf } from './catalog.js';
import type { Server } from './wire.js';

const STATES = new Map<string, InstanceState>([
  ['initializing', 'pending'],
  ['starting', 'pending'],
  ['rebuilding', 'pending'],
  ['running', 'running'],
  // The server moves to another host, and its Node tells whether it still works.
  ['migrating', 'running'],
  ['stopping', 'stopped'],
  ['off', 'stopped'],
  ['deleting', 'deleting'],
]);

export const providerID = (id: string | number) => `hcloud://${id}`;

export function toInstance(server: Server): Instance {
  return {
    ...placementOf(server.server_type.name, server.location.name),
    id: String(server.id),
    name: server.name,
    providerID: providerID(server.id),
    state: STATES.get(server.status) ?? 'unknown',
    cloudState: server.status,
    tags: server.labels,
    createdAt: server.created,
  };
}
