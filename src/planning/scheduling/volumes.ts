// What a pod's claims ask of its node.
import { LABELS } from '../../crds/names.js';
import type { PersistentVolume, PersistentVolumeClaim, Pod, StorageClass } from '../../model/kubernetes.js';
import type { NodeSelector } from '../../model/selector.js';
import { claimsOf } from '../workloads.js';

export interface Storage {
  claim(key: string): PersistentVolumeClaim | undefined;
  volume(name: string): PersistentVolume | undefined;
  storageClass(name: string): StorageClass | undefined;
}

export interface VolumeNeed {
  /** The nodes that can reach it. */
  reach?: NodeSelector;
  /** The CSI driver whose attach slot it takes. */
  driver?: string;
  /** Why no new node would help. */
  problem?: string;
}

const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const NO_PROVISIONER = 'kubernetes.io/no-provisioner';

export function volumeNeeds(pod: Pod, storage: Storage): VolumeNeed[] {
  return claimsOf(pod).map((key) => {
    const claim = storage.claim(key);
    if (!claim || claim.metadata.deletionTimestamp) return { problem: `its claim ${key} does not exist` };
    const { volumeName, storageClassName = '' } = claim.spec;
    const volume = volumeName ? storage.volume(volumeName) : undefined;
    if (volume) return boundNeed(volume);

    const storageClass = storage.storageClass(storageClassName);
    if (volumeName || storageClass?.volumeBindingMode !== 'WaitForFirstConsumer')
      return { problem: `its claim ${key} is not bound` };
    if (storageClass.provisioner === NO_PROVISIONER)
      return { problem: `its claim ${key} waits for a volume that no provisioner makes` };
    const selected = claim.metadata.annotations?.[SELECTED_NODE];
    return { driver: storageClass.provisioner, reach: selected ? onlyNode(selected) : allowedBy(storageClass) };
  });
}

function boundNeed({ metadata, spec }: PersistentVolume): VolumeNeed {
  // Volumes from before node affinity state their zone in labels, with `__` between several.
  const labelled = [LABELS.zone, LABELS.region].flatMap((key) => {
    const values = metadata.labels?.[key]?.split('__');
    return values ? [{ key, values }] : [];
  });
  // One attachment serves all the pods that share a volume, so it is not counted against each.
  const shared = spec.accessModes.some((mode) => mode.endsWith('Many'));
  return {
    reach: spec.nodeAffinity?.required ?? anyOf(labelled.length > 0 ? [labelled] : []),
    driver: shared ? undefined : spec.csi?.driver,
  };
}

function allowedBy({ allowedTopologies }: StorageClass): NodeSelector | undefined {
  return anyOf(allowedTopologies.map(({ matchLabelExpressions }) => matchLabelExpressions));
}

function anyOf(terms: { key: string; values: string[] }[][]): NodeSelector | undefined {
  const nodeSelectorTerms = terms.map((labels) => ({
    matchExpressions: labels.map((label) => ({ ...label, operator: 'In' })),
    matchFields: [],
  }));
  return terms.length > 0 ? { nodeSelectorTerms } : undefined;
}

function onlyNode(name: string): NodeSelector {
  const matchFields = [{ key: 'metadata.name', operator: 'In', values: [name] }];
  return { nodeSelectorTerms: [{ matchExpressions: [], matchFields }] };
}
