export interface ChaosCloud {
  /** Its Fleet and pools start from `examples/<name>.yaml`. */
  name: string;
  /** It sells managed groups, which shrink by naming machines or by count. */
  groups?: 'by-id' | 'by-count';
}

export const CLOUDS: readonly ChaosCloud[] = [
  { name: 'hetzner' },
  { name: 'aws' },
  { name: 'gcp' },
  { name: 'scaleway', groups: 'by-id' },
  { name: 'yandex', groups: 'by-count' },
  { name: 'azure', groups: 'by-id' },
];
