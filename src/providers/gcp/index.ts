import { OUR_TAG_COUNT } from '../../model/tags.js';
import type { MachineCloud } from '../contract.js';
import { GcpProvider } from './provider.js';

const LABEL_KEY = /^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$/u;
const LABEL_VALUE = /^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u;
const LABEL_RULE = 'at most 63 lower-case letters, digits, _ and -';
const MOST_CLOUD_TAGS = 64 - OUR_TAG_COUNT;

export const cloud: MachineCloud = {
  accountKey: ({ gcp }) => gcp?.projectId ?? '',

  connect: (context) => new GcpProvider(context),

  // A VM's only interface has its private address, and the cloud controller manager knows a Node by its VM's name.
  guest: () => ({ privateNetwork: true, userDataLimitBytes: 256 * 1024 }),

  // The attach limit is that of the shared-core types. Most others take more.
  traits: ({ zone }) => ({
    volumes: { driver: 'pd.csi.storage.gke.io', labels: { 'topology.gke.io/zone': zone }, attachLimit: 15 },
  }),

  refuses({ gcp }, { cloudTags = {} }) {
    const tags = Object.entries(cloudTags);
    if (tags.length > MOST_CLOUD_TAGS) return `GCP has room for ${MOST_CLOUD_TAGS} cloud tags, not ${tags.length}`;
    return [
      ...tags.map(([key, value]) => labelProblem(key, value)),
      ...Object.entries(gcp?.subnetworks ?? {}).map(([region, name]) => subnetworkProblem(region, name)),
    ].find(Boolean);
  },
};

function labelProblem(key: string, value: string): string | undefined {
  const tag = `GCP cannot hold the cloud tag ${JSON.stringify(key)}`;
  if (!LABEL_KEY.test(key)) return `${tag}: a key starts with a letter, and is ${LABEL_RULE}`;
  return LABEL_VALUE.test(value) ? undefined : `${tag}: a value is ${LABEL_RULE}`;
}

function subnetworkProblem(region: string, subnetwork: string): string | undefined {
  const actual = /\/regions\/([^/]+)\//.exec(subnetwork)?.[1] ?? region;
  return actual === region ? undefined : `gcp.subnetworks lists a subnetwork of ${actual} under ${region}`;
}
