// Built-in objects, trimmed to what we read.
import { z } from 'zod';
import { metadata, stringMap } from '../crds/metadata.js';

const list = <S extends z.ZodType>(item: S) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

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

const toleration = z.object({
  key: z.string().optional(),
  operator: z.string().optional(),
  value: z.string().optional(),
  effect: z.string().optional(),
});
export type Toleration = z.infer<typeof toleration>;

const requirement = z.object({ key: z.string(), operator: z.string(), values: list(z.string()) });
export type Requirement = z.infer<typeof requirement>;

const labelSelector = z.object({ matchLabels: stringMap.optional(), matchExpressions: list(requirement) });
export type LabelSelector = z.infer<typeof labelSelector>;

const nodeSelector = z.object({
  nodeSelectorTerms: list(z.object({ matchExpressions: list(requirement), matchFields: list(requirement) })),
});
export type NodeSelector = z.infer<typeof nodeSelector>;

export const pod = z.object({
  metadata: metadata.extend({ ownerReferences: list(z.object({ kind: z.string() })) }),
  spec: z.object({
    nodeName: z.string().optional(),
    nodeSelector: stringMap.optional(),
    affinity: z
      .object({
        nodeAffinity: z.object({ requiredDuringSchedulingIgnoredDuringExecution: nodeSelector.optional() }).optional(),
      })
      .optional(),
    priority: z.number().optional(),
    tolerations: list(toleration),
    volumes: list(
      z.object({
        name: z.string(),
        persistentVolumeClaim: z.object({ claimName: z.string() }).optional(),
        ephemeral: z.object({}).optional(),
      }),
    ).transform((volumes) => volumes.filter((volume) => volume.persistentVolumeClaim ?? volume.ephemeral)),
  }),
  status: z
    .object({
      phase: z.string().optional(),
      conditions: list(z.object({ type: z.string(), status: z.string() })).transform((all) =>
        all.filter(({ type }) => type === 'Ready'),
      ),
    })
    .prefault({}),
});
export type Pod = z.infer<typeof pod>;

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
  }),
  status: z.object({ phase: z.string().optional() }).prefault({}),
});
export type PersistentVolume = z.infer<typeof persistentVolume>;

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
