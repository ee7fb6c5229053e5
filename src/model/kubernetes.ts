// Built-in objects, trimmed to what we read.
import { z } from 'zod';
import { metadata, stringMap } from '../crds/metadata.js';
import { HOLDING_ANNOTATIONS, MIRROR_ANNOTATION } from '../crds/names.js';
import { interner } from './interner.js';
import { rawPodSpec, trimPodSpec } from './pod-spec.js';
import { labelSelector, list, nodeSelector } from './selector.js';

const nodeTaint = z.object({
  key: z.string(),
  value: z.string().optional(),
  effect: z.string(),
  timeAdded: z.string().nullish(),
});
export type NodeTaint = z.infer<typeof nodeTaint>;

export const node = z.object({
  metadata,
  spec: z
    .object({ providerID: z.string().optional(), unschedulable: z.boolean().optional(), taints: list(nodeTaint) })
    .prefault({}),
  status: z
    .object({
      conditions: list(
        z.object({
          type: z.string(),
          status: z.string(),
          reason: z.string().optional(),
          message: z.string().optional(),
          lastTransitionTime: z.string().nullish(),
        }),
      ),
      capacity: stringMap.default({}),
      allocatable: stringMap.default({}),
      volumesAttached: list(z.object({ name: z.string() })),
    })
    .prefault({}),
});
export type Node = z.infer<typeof node>;

export function readyStatus(
  subject: { status: { conditions: { type: string; status: string }[] } } | undefined,
): string | undefined {
  return subject?.status.conditions.find(({ type }) => type === 'Ready')?.status;
}

export const isReady = (subject: Parameters<typeof readyStatus>[0]) => readyStatus(subject) === 'True';

const READ_ANNOTATIONS = new Set([MIRROR_ANNOTATION, ...HOLDING_ANNOTATIONS.map(([key]) => key)]);

const podStatus = z.object({
  phase: z.string().optional(),
  nominatedNodeName: z.string().optional(),
  conditions: list(z.object({ type: z.string(), status: z.string(), reason: z.string().optional() })).transform((all) =>
    all.filter(({ type, reason }) => type === 'Ready' || reason === 'Unschedulable'),
  ),
});

const owners = list(z.object({ kind: z.string(), name: z.string().optional() }));

const sharedMap = interner((map: Record<string, string>) => map);
const sharedOwners = interner((value: z.infer<typeof owners>) => value);
const sharedStatus = interner((value: z.infer<typeof podStatus>) => value);

/** There may be tens of thousands, so all that replicas have in common is held once. */
export const pod = z
  .object({ metadata: metadata.extend({ ownerReferences: owners }), spec: rawPodSpec, status: podStatus.prefault({}) })
  .transform(({ metadata: meta, spec, status }) => {
    const annotations = Object.entries(meta.annotations ?? {}).filter(([key]) => READ_ANNOTATIONS.has(key));
    // A DaemonSet's pods differ only in the node that each is pinned to.
    const pinned = meta.ownerReferences.some(({ kind }) => kind === 'DaemonSet');
    return {
      metadata: {
        ...meta,
        labels: sharedMap(meta.labels ?? {}),
        annotations: sharedMap(Object.fromEntries(annotations)),
        ownerReferences: sharedOwners(meta.ownerReferences),
      },
      spec: trimPodSpec(pinned ? { ...spec, affinity: { ...spec.affinity, nodeAffinity: undefined } } : spec),
      status: sharedStatus(status),
    };
  });
export type Pod = z.infer<typeof pod>;

export const daemonSet = z.object({
  metadata: metadata.omit({ annotations: true }),
  spec: z.object({
    template: z.object({
      metadata: z.object({ labels: stringMap.default({}) }).prefault({}),
      spec: rawPodSpec.transform(trimPodSpec),
    }),
  }),
});
export type DaemonSet = z.infer<typeof daemonSet>;

export const podDisruptionBudget = z.object({
  metadata,
  spec: z.object({ selector: labelSelector.optional() }).prefault({}),
  status: z.object({ disruptionsAllowed: z.number().default(0) }).prefault({}),
});
export type PodDisruptionBudget = z.infer<typeof podDisruptionBudget>;

export const persistentVolume = z.object({
  metadata,
  spec: z.object({
    claimRef: z.object({ namespace: z.string().optional(), name: z.string().optional() }).optional(),
    nodeAffinity: z.object({ required: nodeSelector.optional() }).optional(),
    accessModes: list(z.string()),
    csi: z.object({ driver: z.string() }).optional(),
  }),
  status: z.object({ phase: z.string().optional() }).prefault({}),
});
export type PersistentVolume = z.infer<typeof persistentVolume>;

export const persistentVolumeClaim = z.object({
  metadata,
  spec: z.object({ volumeName: z.string().optional(), storageClassName: z.string().optional() }),
});
export type PersistentVolumeClaim = z.infer<typeof persistentVolumeClaim>;

export const storageClass = z.object({
  metadata,
  provisioner: z.string(),
  volumeBindingMode: z.string().optional(),
  allowedTopologies: list(
    z.object({ matchLabelExpressions: list(z.object({ key: z.string(), values: list(z.string()) })) }),
  ),
});
export type StorageClass = z.infer<typeof storageClass>;

export const csiNode = z.object({
  metadata,
  spec: z.object({
    drivers: list(z.object({ name: z.string(), allocatable: z.object({ count: z.number().optional() }).optional() })),
  }),
});
export type CsiNode = z.infer<typeof csiNode>;

export const volumeAttachment = z.object({
  metadata,
  spec: z.object({ nodeName: z.string(), source: z.object({ persistentVolumeName: z.string().optional() }) }),
});
export type VolumeAttachment = z.infer<typeof volumeAttachment>;

export const secret = z.object({
  metadata,
  data: z
    .record(
      z.string(),
      z.string().transform((encoded) => Buffer.from(encoded, 'base64').toString()),
    )
    .default({}),
});

export const configMap = z.object({ metadata, data: stringMap.default({}) });
export const namespace = z.object({ metadata });
