// The labels, taints and cordon that a Node should have, and the patch that gives them to it.
import { z } from 'zod';
import type { Taint } from '../crds/fields.js';
import type { FleetNodeSpec } from '../crds/fleetnode.js';
import { LABELS, MANAGED_ANNOTATION, TAINTS } from '../crds/names.js';
import { memoized } from '../model/collections.js';
import type { Node, NodeTaint } from '../model/kubernetes.js';
import { labelsOfNode } from './constraints.js';

const EXCLUDE_FROM_LOAD_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';
const AWAITING_CLOUD_CONTROLLER = 'node.cloudprovider.kubernetes.io/uninitialized';
const BETA_INSTANCE_TYPE = 'beta.kubernetes.io/instance-type';

export const UNREGISTERED_TAINT: Taint = { key: TAINTS.unregistered, effect: 'NoSchedule' };
const RETIRING_TAINT: Taint = { key: TAINTS.retiring, effect: 'PreferNoSchedule' };

export const taintId = ({ key, effect }: NodeTaint) => `${key}:${effect}`;

/** Of two taints with one key and effect, the later wins. */
export function mergeTaints<T extends NodeTaint>(...lists: (readonly T[] | undefined)[]): T[] {
  return [...new Map(lists.flatMap((list) => list ?? []).map((taint) => [taintId(taint), taint])).values()];
}

export function identityLabels(spec: FleetNodeSpec): Record<string, string> {
  const labels = {
    ...labelsOfNode(spec),
    [LABELS.fleet]: spec.fleet,
    [LABELS.pool]: spec.pool,
    [LABELS.cloudfleetProvider]: spec.provider,
  };
  return Object.fromEntries(
    Object.entries(labels).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}

const managedSchema = z.object({
  fleetNode: z.string(),
  labels: z.array(z.string()),
  taints: z.array(z.string()),
  cordoned: z.boolean().optional(),
});
type Managed = z.infer<typeof managedSchema>;

export const managedOn = memoized((node: Node): Managed | undefined => {
  const text = node.metadata.annotations?.[MANAGED_ANNOTATION];
  try {
    return text === undefined ? undefined : managedSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
});

export interface NodeShape {
  fleetNode: string;
  /** Undefined keeps the labels and taints that the Node has. */
  wanted: { labels: Record<string, string>; taints: readonly Taint[] } | undefined;
  /** What the user data gave the Node. It is ours to remove if the pool has dropped it since. */
  atLaunch: { labels?: Record<string, string>; taints?: readonly Taint[] } | undefined;
  providerID: string | undefined;
  retiring: boolean;
  cordon: boolean;
  /** It is to take no pods yet, so it keeps the taint that it registered with. */
  held?: boolean;
}

/** A merge patch, or undefined when the Node has the shape. What others put on the Node stays. */
export function nodePatch(node: Node, shape: NodeShape): object | undefined {
  const before = managedOn(node) ?? {
    labels: Object.keys(shape.atLaunch?.labels ?? {}),
    taints: shape.atLaunch?.taints?.map(taintId) ?? [],
    cordoned: false,
  };
  const wanted = shape.wanted ?? asItIs(node, before);
  const labels = { ...wanted.labels, ...(shape.cordon && { [EXCLUDE_FROM_LOAD_BALANCERS]: 'nodefleet' }) };
  const taints = mergeTaints<NodeTaint>(wanted.taints, shape.retiring ? [RETIRING_TAINT] : []);
  // A cordon that a person set is theirs to lift.
  const cordoned = shape.cordon && (before.cordoned === true || !node.spec.unschedulable);
  const managed = JSON.stringify({
    fleetNode: shape.fleetNode,
    labels: Object.keys(labels).sort(),
    taints: taints.map(taintId).sort(),
    cordoned,
  } satisfies Managed);

  const spec = {
    ...taintChange(node.spec.taints, taints, [...before.taints, ...(shape.held ? [] : [taintId(UNREGISTERED_TAINT)])]),
    ...(shape.cordon && !node.spec.unschedulable && { unschedulable: true }),
    ...(!shape.cordon && before.cordoned && { unschedulable: null }),
    ...(needsProviderID(node) && shape.providerID !== undefined && { providerID: shape.providerID }),
  };
  const changedLabels = labelChanges(node.metadata.labels ?? {}, withBetaType(node, labels), before.labels);
  const unchanged =
    Object.keys({ ...spec, ...changedLabels }).length === 0 &&
    node.metadata.annotations?.[MANAGED_ANNOTATION] === managed;
  if (unchanged) return undefined;
  // Taints are one list, so writing them must not race with the node controller's own.
  const resourceVersion = 'taints' in spec ? node.metadata.resourceVersion : undefined;
  return { metadata: { resourceVersion, labels: changedLabels, annotations: { [MANAGED_ANNOTATION]: managed } }, spec };
}

function asItIs({ metadata, spec }: Node, ours: Pick<Managed, 'labels' | 'taints'>) {
  const labels = Object.entries(metadata.labels ?? {}).filter(
    ([key]) => ours.labels.includes(key) && key !== EXCLUDE_FROM_LOAD_BALANCERS,
  );
  const taints = spec.taints.filter((taint) => ours.taints.includes(taintId(taint)) && taint.key !== TAINTS.retiring);
  return { labels: Object.fromEntries(labels), taints };
}

/** k3s's cloud controller calls every type "k3s" in the beta label, and keeps copying that over the stable one. */
function withBetaType({ metadata }: Node, labels: Record<string, string>): Record<string, string> {
  const type = labels[LABELS.instanceType];
  return type && metadata.labels?.[BETA_INSTANCE_TYPE] === 'k3s' ? { ...labels, [BETA_INSTANCE_TYPE]: type } : labels;
}

function needsProviderID({ spec }: Node): boolean {
  return !spec.providerID && !spec.taints.some(({ key }) => key === AWAITING_CLOUD_CONTROLLER);
}

function labelChanges(current: Record<string, string>, wanted: Record<string, string>, ours: readonly string[]) {
  const removed = ours
    .filter((key) => Object.hasOwn(current, key) && !Object.hasOwn(wanted, key))
    .map((key) => [key, null] as const);
  const changed = Object.entries(wanted).filter(([key, value]) => current[key] !== value);
  return Object.fromEntries<string | null>([...removed, ...changed]);
}

function taintChange(
  current: readonly NodeTaint[],
  wanted: readonly NodeTaint[],
  ours: readonly string[],
): { taints?: NodeTaint[] } {
  const taints = mergeTaints<NodeTaint>(
    current.filter((taint) => !ours.includes(taintId(taint))),
    wanted,
  );
  const spell = (list: readonly NodeTaint[]) =>
    list
      .map((taint) => `${taintId(taint)}=${taint.value ?? ''}`)
      .sort()
      .join();
  return spell(taints) === spell(current) ? {} : { taints };
}

/** The first taint that still keeps workloads off a Node that has just joined. */
export function pendingStartupTaint(node: Node, startupTaints: readonly Taint[] = []): string | undefined {
  const startup = [
    TAINTS.unregistered,
    AWAITING_CLOUD_CONTROLLER,
    'node.kubernetes.io/not-ready',
    ...startupTaints.map(({ key }) => key),
  ];
  // One that the pool or the Fleet also lists under `taints` is there to stay.
  const staying = managedOn(node)?.taints ?? [];
  return node.spec.taints.find((taint) => startup.includes(taint.key) && !staying.includes(taintId(taint)))?.key;
}
