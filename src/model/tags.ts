import { createHash } from 'node:crypto';

/** The cloud tags that mark a machine as ours, and hold enough to adopt it when its FleetNode is lost. */
export const TAGS = {
  installation: 'nodefleet-installation',
  fleet: 'nodefleet-fleet',
  pool: 'nodefleet-pool',
  node: 'nodefleet-node',
  template: 'nodefleet-template',
  version: 'nodefleet-version',
  /** On a managed group, in place of `node`. */
  family: 'nodefleet-family',
  diskGiB: 'nodefleet-disk-gib',
} as const;

/** A machine or a group carries them all, but only one of `node` and `family`. */
export const OUR_TAG_COUNT = Object.keys(TAGS).length - 1;

export function shortHash(text: string, length = 10): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/** A value that every cloud accepts. One that has to be altered gets a hash, so that two names never share a value. */
export function tagValue(name: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name)) return name;
  const readable = name
    .toLowerCase()
    .replaceAll(/[^a-z0-9]+/g, '-')
    .slice(0, 52);
  return `${readable}-${shortHash(name)}`.replace(/^-+/, '');
}
