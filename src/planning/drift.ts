import type { ProviderName } from '../crds/clouds/index.js';
import type { ConstraintKey } from '../crds/fields.js';
import type { FleetSpec } from '../crds/fleet.js';
import type { FleetNodeSpec } from '../crds/fleetnode.js';
import type { Template } from '../crds/template.js';
import { getOrCreate, memoized } from '../model/collections.js';
import { parseQuantity } from '../model/quantity.js';
import { shortHash } from '../model/tags.js';
import { labelsOfNode, violatedKey } from './constraints.js';
import { sizeShortfall } from './offering-choice.js';
import { satisfiesVersion } from './version.js';

/** The kubelet's own default. It is part of stored digests, so it never changes. */
const DEFAULT_MAX_PODS = 110;

/**
 * The settings that only a new machine can change, free of spelling. Digests of this are stored in FleetNodes and cloud
 * tags: an unset field must add nothing, or an upgrade would replace every node.
 */
function fixedSettings(template: Template, provider: ProviderName): Record<string, unknown> {
  const { maxPods, kubeReserved, systemReserved, ...kubelet } = template.kubelet ?? {};
  const amounts = (reserved: typeof kubeReserved = {}) =>
    Object.fromEntries(
      Object.entries(reserved).map(([name, quantity]) => [name, Math.round(parseQuantity(quantity) * 1000)]),
    );
  return {
    revision: canonical(template.revision),
    kubelet: canonical({
      ...kubelet,
      maxPods: maxPods === DEFAULT_MAX_PODS ? undefined : maxPods,
      kubeReserved: amounts(kubeReserved),
      systemReserved: amounts(systemReserved),
    }),
    publicIP: canonical(template.publicIP),
    // Commands are the one list whose order has a meaning.
    preJoin: canonical(template.preJoin?.join('\0')),
    [provider]: canonical(template[provider]),
  };
}

/** Sorts keys and lists, and drops what is empty. */
function canonical(value: unknown): string | undefined {
  if (value === undefined || value === '') return undefined;
  if (typeof value !== 'object' || value === null)
    return JSON.stringify(typeof value === 'number' ? String(value) : value);
  const members = Object.entries(value).flatMap(([key, member]) => {
    const text = canonical(member);
    return text === undefined ? [] : [Array.isArray(value) ? text : `${key}:${text}`];
  });
  return members.length === 0 ? undefined : `{${members.sort().join(',')}}`;
}

export function templateHash(template: Template, provider: ProviderName): string {
  return `v1-${shortHash(JSON.stringify(fixedSettings(template, provider)))}`;
}

export interface Drift {
  message: string;
  constraint?: ConstraintKey;
}

/**
 * Tells why a node no longer satisfies what the user wrote. The defaults for architecture and capacity type play no
 * part, since they shift when a constraint is widened.
 */
export function driftCheck(
  fleet: FleetSpec,
  template: Template,
  controlPlane: string,
): (node: FleetNodeSpec) => Drift | undefined {
  const hashes = new Map<ProviderName, string>();
  return memoized((node) => {
    if (template.providers && !template.providers.includes(node.provider))
      return { message: `providers excludes ${node.provider}` };

    const labels = labelsOfNode(node);
    const constraint = violatedKey(labels, fleet.constraints) ?? violatedKey(labels, template.constraints);
    if (constraint) return { message: `${constraint} ${labels[constraint] ?? '(none)'} is not permitted`, constraint };

    const size = {
      ...node.resources,
      memoryBytes: parseQuantity(node.resources.memory),
      diskBytes: parseQuantity(node.disk?.size),
    };
    const shortfall = sizeShortfall(size, template);
    if (shortfall) return { message: `${node.instanceType} is too small for ${shortfall}` };

    if (!satisfiesVersion(node.version, template.version, controlPlane))
      return { message: `version ${node.version} is not the wanted one` };

    if (node.templateHash === getOrCreate(hashes, node.provider, () => templateHash(template, node.provider)))
      return undefined;
    return { message: `${changedSettings(node, template)} changed` };
  });
}

function changedSettings({ launch, provider }: FleetNodeSpec, template: Template): string {
  const before = launch && fixedSettings(launch.template, provider);
  const changed = Object.entries(fixedSettings(template, provider)).filter(
    ([field, value]) => before && before[field] !== value,
  );
  return changed.map(([field]) => field).join(' and ') || 'the template';
}
