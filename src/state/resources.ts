import type { z } from 'zod';
import { fleet } from '../crds/fleet.js';
import { fleetNode, type FleetNodeSpec, fleetNodeSpec } from '../crds/fleetnode.js';
import { API_VERSION } from '../crds/names.js';
import { nodePool } from '../crds/nodepool.js';
import type { KubeObject, Resource } from '../kube/resource.js';
import { interner } from '../model/interner.js';
import * as builtIn from '../model/kubernetes.js';

function resource<T extends KubeObject>(apiVersion: string, kind: string, schema: z.ZodType<T>): Resource<T> {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, schema };
}

/** Thousands of nodes have a handful of specs between them, and what is worked out for one holds for all that share it. */
const sharedSpec = fleetNodeSpec.transform(interner((spec: FleetNodeSpec) => spec));

export const FLEETS = resource(API_VERSION, 'Fleet', fleet);
export const NODE_POOLS = resource(API_VERSION, 'NodePool', nodePool);
export const FLEET_NODES = resource(API_VERSION, 'FleetNode', fleetNode.extend({ spec: sharedSpec }));
export const NODES = resource('v1', 'Node', builtIn.node);
export const PODS = resource('v1', 'Pod', builtIn.pod);
export const SECRETS = resource('v1', 'Secret', builtIn.secret);
export const CONFIG_MAPS = resource('v1', 'ConfigMap', builtIn.configMap);
export const NAMESPACES = resource('v1', 'Namespace', builtIn.namespace);
export const VOLUMES = resource('v1', 'PersistentVolume', builtIn.persistentVolume);
export const BUDGETS = resource('policy/v1', 'PodDisruptionBudget', builtIn.podDisruptionBudget);
export const ATTACHMENTS = resource('storage.k8s.io/v1', 'VolumeAttachment', builtIn.volumeAttachment);
export const CLAIMS = resource('v1', 'PersistentVolumeClaim', builtIn.persistentVolumeClaim);
export const DAEMON_SETS = resource('apps/v1', 'DaemonSet', builtIn.daemonSet);
export const CSI_NODES = resource('storage.k8s.io/v1', 'CSINode', builtIn.csiNode);
export const STORAGE_CLASSES = {
  ...resource('storage.k8s.io/v1', 'StorageClass', builtIn.storageClass),
  plural: 'storageclasses',
};
