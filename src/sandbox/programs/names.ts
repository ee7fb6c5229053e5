export const KUBERNETES_PROGRAMS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubectl'] as const;
export const PROGRAM_NAMES = ['etcd', ...KUBERNETES_PROGRAMS, 'helm'] as const;

/** The path of each program. */
export type Programs = Record<(typeof PROGRAM_NAMES)[number], string>;

export const VERSIONS = { kubernetes: '1.34.3', etcd: '3.5.24', helm: '4.2.0' };

export interface Installation {
  /** An empty folder, which must end up holding every program. */
  into: string;
  /** An empty folder for whatever else is unpacked. */
  scratch: string;
  signal: AbortSignal;
  /** Says what is going on now. It is shown when the step is slow. */
  report: (step: string) => void;
}
