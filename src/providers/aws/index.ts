import { OUR_TAG_COUNT } from '../../model/tags.js';
import type { Cloud } from '../contract.js';
import { AwsProvider } from './provider.js';

/** A resource holds 50. Two more of ours are `Name` and the one that tells how its Node is named. */
const MOST_USER_TAGS = 50 - OUR_TAG_COUNT - 2;

/**
 * Runs on the instance, and prints its private DNS name, by which AWS's cloud controller manager finds it.
 * The metadata's own host name ends in the VPC's DHCP domain, which may be another.
 */
const NODE_NAME_COMMAND = `ask() { curl -fsS --noproxy '*' --max-time 10 "\${@:2}" "http://169.254.169.254/latest/$1"; }
token=$(ask api/token -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60')
host=$(ask meta-data/local-hostname -H "X-aws-ec2-metadata-token: $token")
region=$(ask meta-data/placement/region -H "X-aws-ec2-metadata-token: $token")
if [[ $region == us-east-1 ]]; then domain=ec2; else domain=$region.compute; fi
echo "\${host%%[. ]*}.$domain.internal"`;

export const cloud: Cloud = {
  accountKey: ({ aws }) => JSON.stringify([aws?.controllerRoleArn, aws?.externalId]),

  connect: (context) => new AwsProvider(context),

  guest: (_accounts, externalCloudProvider) => ({
    privateNetwork: true,
    ...(externalCloudProvider && { nodeNameCommand: NODE_NAME_COMMAND }),
    userDataLimitBytes: 16 * 1024,
  }),

  // Most types share 28 attachments between volumes, the root disk and network interfaces.
  traits: ({ zone }) => ({
    volumes: { driver: 'ebs.csi.aws.com', labels: { 'topology.ebs.csi.aws.com/zone': zone }, attachLimit: 25 },
  }),

  refuses(_accounts, { cloudTags = {} }) {
    const tags = Object.entries(cloudTags);
    if (tags.length > MOST_USER_TAGS)
      return `AWS has room for ${MOST_USER_TAGS} cloud tags, and there are ${tags.length}`;
    return tags.map(([key, value]) => tagProblem(key, value)).find(Boolean);
  },
};

function tagProblem(key: string, value: string): string | undefined {
  const tag = `AWS cannot hold the cloud tag ${JSON.stringify(key)}`;
  if (/^aws:/i.test(key)) return `${tag}: the prefix aws: is reserved`;
  if (key === '' || key.length > 127) return `${tag}: a key has 1 to 127 characters`;
  return value.length > 256 ? `${tag}: a value has at most 256 characters` : undefined;
}
