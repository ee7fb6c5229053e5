import { GroupRefusal } from '../../cloud/group.js';
import type { Refusal } from '../../cloud/refusal.js';
import type { HttpAnswer } from '../../http-server.js';

const failure = (status: number, type: string, message: string, rest: object = {}): HttpAnswer => ({
  status,
  body: { type, message, ...rest },
});

export const notFound = (resource: string, id = '') =>
  failure(404, 'not_found', 'resource is not found', { resource, resource_id: id });

export function invalid(argument: string, help: string): HttpAnswer {
  const details = [{ argument_name: argument, reason: 'constraint', help_message: help }];
  return failure(400, 'invalid_arguments', 'invalid argument(s)', { details });
}

const transient = (resource: string, state: string) =>
  failure(409, 'transient_state', 'resource is in a transient state', {
    resource,
    resource_id: '',
    current_state: state,
  });

const overQuota = (resource: string) =>
  failure(403, 'quotas_exceeded', 'quota(s) exceeded for this resource', {
    details: [{ resource, quota: 0, current: 0 }],
  });

function refuseGroup({ rule }: GroupRefusal): HttpAnswer {
  switch (rule) {
    case 'locked':
      return transient('pool', 'deleting');
    case 'cluster-busy':
      return transient('cluster', 'updating');
    case 'cluster-stopped':
      return failure(403, 'locked', 'resource is locked', { resource: 'cluster', resource_id: '' });
    case 'name-taken':
      return failure(409, 'already_exists', 'resource already exists', { resource: 'pool', resource_id: '' });
    case 'too-many-groups':
      return overQuota('pools');
    case 'too-large':
      return invalid('size', 'the cluster cannot have that many nodes');
  }
}

export function refuse(refusal: Refusal): HttpAnswer {
  if (refusal instanceof GroupRefusal) return refuseGroup(refusal);
  switch (refusal.kind) {
    case 'sold-out':
      return failure(400, 'out_of_stock', 'resource is out of stock', { resource: 'instance' });
    case 'quota':
      return overQuota('instances');
    case 'not-offered':
      return invalid('node_type', 'the type is not available in this zone');
    case 'unauthorized':
      return failure(401, 'denied_authentication', 'authentication is denied', {
        method: 'api_key',
        reason: 'not_found',
      });
    case 'throttled':
      return failure(429, 'too_many_requests', 'too many requests', { reset_seconds: 1 });
    case 'unavailable':
      return failure(500, 'internal_error', 'internal error');
  }
}

/** The page that the URL asks for, as an offset and a size of at most 100. */
export function pageIn({ searchParams }: URL, sizeParameter: string, defaultSize: number): [number, number] {
  const size = Math.min(Number(searchParams.get(sizeParameter) ?? defaultSize), 100);
  return [(Number(searchParams.get('page') ?? 1) - 1) * size, size];
}
