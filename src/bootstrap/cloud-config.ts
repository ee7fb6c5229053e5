import { stringify } from 'yaml';

export const DIRECTORY = '/etc/nodefleet';
export const JOIN_SCRIPT = `${DIRECTORY}/join.sh`;

/** Files by path. */
export type Files = Record<string, string>;

/** cloud-init and kubeadm read YAML 1.1, where a bare `no` or `on` is a boolean. */
export function toYaml(value: unknown): string {
  return stringify(value, { version: '1.1', aliasDuplicateObjects: false, sortMapEntries: true, lineWidth: 0 });
}

/** User data that writes the files for root alone, then runs the join script. */
export function cloudConfig(files: Files): string {
  const entries = Object.entries(files).map(([path, content]) => ({ path, permissions: '0600', ...encode(content) }));
  return `#cloud-config\n${toYaml({ write_files: entries, runcmd: [['bash', JOIN_SCRIPT]] })}`;
}

/** cloud-init's YAML parser refuses some characters and takes others for line breaks, so only plain ASCII goes as it is. */
function encode(content: string): { content: string; encoding?: 'b64' } {
  if (/^[!-~][ -~\n]*$/.test(content)) return { content };
  return { content: Buffer.from(content).toString('base64'), encoding: 'b64' };
}
