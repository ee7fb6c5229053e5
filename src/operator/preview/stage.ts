// Puts manifests into a command's caches as if they had been applied, so that the operator's own views show them.
import { z } from 'zod';
import { type Fleet, fleetSpec, type FleetSpec } from '../../crds/fleet.js';
import type { Metadata } from '../../crds/metadata.js';
import { TAINTS } from '../../crds/names.js';
import { type NodePool, nodePoolSpec, type NodePoolSpec } from '../../crds/nodepool.js';
import { adoptable, retiredOffering } from '../../controllers/nodepool/adoption.js';
import type { ObjectCache } from '../../kube/informer.js';
import { timestamp } from '../../model/duration.js';
import { isReady } from '../../model/kubernetes.js';
import { asAnnotations } from '../../model/marks.js';
import { afterApply, type Edit, editsBetween, fieldPath } from '../../planning/edits.js';
import { specForAdoption } from '../../planning/fleetnode-spec.js';
import { derivePhase } from '../../planning/node-phase.js';
import type { PoolView } from '../../state/pool-view.js';
import type { State } from '../../state/state.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
/** A cache takes only what is newer than all that it has read. */
const NEWEST_VERSION = '9'.repeat(30);

export interface Manifest<Spec> {
  /** `file:line` */
  place: string;
  spec: Spec;
}

export interface Manifests {
  fleets: Map<string, Manifest<FleetSpec>>;
  pools: Map<string, Manifest<NodePoolSpec>>;
  secrets: Map<string, Record<string, string>>;
  /** The apiVersion and kind of each other object. */
  ignored: string[];
}

export interface Staged<Spec> {
  action: 'create' | 'update' | 'none';
  edits: Edit[];
  before: Spec | undefined;
}

export interface Stage {
  fleets: Map<string, Staged<FleetSpec>>;
  pools: Map<string, Staged<NodePoolSpec>>;
}

export function stageManifests({ cluster }: State, { fleets, pools }: Manifests, now: number): Stage {
  for (const [name, { place, spec }] of pools) {
    const { fleet } = cluster.pools.get(name)?.spec ?? spec;
    if (fleet !== spec.fleet)
      throw new Error(
        `${place}: NodePool ${name}: spec.fleet: it is ${fleet} and cannot be changed: create a new pool in the other Fleet`,
      );
  }
  return {
    fleets: stageKind<Fleet['spec']>('Fleet', fleetSpec, cluster.fleets, fleets, now),
    pools: stageKind<NodePool['spec']>('NodePool', nodePoolSpec, cluster.pools, pools, now),
  };
}

function stageKind<Spec>(
  kind: string,
  schema: z.ZodType<Spec>,
  cache: ObjectCache<{ metadata: Metadata; spec: Spec }>,
  manifests: ReadonlyMap<string, Manifest<Spec>>,
  now: number,
): Map<string, Staged<Spec>> {
  const staged = new Map<string, Staged<Spec>>();
  for (const [name, manifest] of manifests) {
    const stored = cache.get(name);
    const merged = schema.safeParse(
      afterApply(stored?.spec, lastApplied(stored?.metadata) ?? stored?.spec, manifest.spec),
    );
    if (!merged.success) {
      const causes = merged.error.issues.map(
        ({ path, message }) =>
          `${manifest.place}: ${kind} ${name}: ${fieldPath(['spec', ...path])}: with the fields that were set in the cluster, ${message}`,
      );
      throw new Error(causes.join('\n'));
    }
    const edits = stored ? editsBetween(stored.spec, merged.data) : [];
    const action = stored ? (edits.length > 0 ? 'update' : 'none') : 'create';
    staged.set(name, { action, edits, before: stored?.spec });
    if (action === 'none') continue;
    const metadata = stored?.metadata ?? newMetadata(name, now);
    const generation = (metadata.generation ?? 0) + 1;
    cache.observe({
      ...stored,
      metadata: { ...metadata, generation, resourceVersion: NEWEST_VERSION },
      spec: merged.data,
    });
  }
  return staged;
}

const appliedObject = z.object({ spec: z.unknown() });

function lastApplied(metadata: Metadata | undefined): unknown {
  try {
    return appliedObject.parse(JSON.parse(metadata?.annotations?.[LAST_APPLIED] ?? '')).spec;
  } catch {
    return undefined;
  }
}

function newMetadata(name: string, now: number): Metadata {
  return { name, uid: '', resourceVersion: NEWEST_VERSION, creationTimestamp: timestamp(now) };
}

/** The operator adopts a pool's running machines before it launches any. Returns their names. */
export function stageAdoptions({ cluster }: State, view: PoolView): string[] {
  return adoptable(view).map((stray) => {
    const { name, instance, node } = stray;
    const born = timestamp(instance.createdAt);
    const joined = node !== undefined && !node.spec.taints.some(({ key }) => key === TAINTS.unregistered);
    const marks = asAnnotations({ instanceId: instance.id, joinedAt: joined ? born : undefined });
    const kubernetes = node ? (isReady(node) ? 'ready' : 'not-ready') : 'absent';
    cluster.fleetNodes.observe({
      metadata: { ...newMetadata(name, view.planning.now), annotations: marks as Record<string, string> },
      spec: specForAdoption(view.pool, stray.offering ?? retiredOffering(view.pool, stray), instance),
      status: { phase: derivePhase({ cloud: instance.state, kubernetes, everRan: joined }) },
    });
    return name;
  });
}
