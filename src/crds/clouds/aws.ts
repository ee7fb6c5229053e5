import { z } from 'zod';
import { secretRef, setOf, text } from '../fields.js';
import { matching, withRules } from '../rules.js';
import { enabled } from './common.js';

const shaped = (maxLength: number, pattern: RegExp, message: string) =>
  withRules(text(maxLength), matching(pattern, message));

const region = z.object({
  name: shaped(32, /^[a-z]{2,4}(-[a-z]+)+-[0-9]+$/, 'must be an AWS region, such as eu-central-1').describe(
    'The region, such as eu-central-1.',
  ),
  subnetIds: setOf(shaped(32, /^subnet-[0-9a-z]+$/, 'must be a subnet id, such as subnet-0a1b2c3d'), 32)
    .min(1)
    .optional()
    .describe("Subnets of one VPC; machines are bought in their zones. Default: the default VPC's."),
  securityGroupIds: setOf(shaped(32, /^sg-[0-9a-z]+$/, 'must be a security group id, such as sg-0a1b2c3d'), 16)
    .min(1)
    .optional()
    .describe("Security groups of that VPC. Default: the VPC's default group."),
});

export const awsAccount = withRules(
  z.object({
    enabled,
    credentialsSecretRef: secretRef
      .optional()
      .describe("The Secret with the keys `accessKeyId` and `secretAccessKey`. Default: the pod's own identity."),
    controllerRoleArn: shaped(
      2048,
      /^arn:aws:iam::[0-9]{12}:role[/][!-~]+$/,
      'must be the ARN of a role, such as arn:aws:iam::123456789012:role/nodefleet',
    )
      .optional()
      .describe('A role to assume for every call. Default: the credentials are used as they are.'),
    externalId: shaped(1224, /^[-A-Za-z0-9_+=,.@:/]{2,}$/, 'must be at least 2 letters, digits or _+=,.@:/-')
      .optional()
      .describe("The external id that the role's trust policy asks for."),
    instanceProfile: text(2048).optional().describe('The instance profile of the machines, by name or ARN.'),
    keyName: text(255).optional().describe('An EC2 key pair, which must exist in each region.'),
    regions: z
      .array(region)
      .min(1)
      .max(40)
      .refine((list) => new Set(list.map(({ name }) => name)).size === list.length, {
        message: 'has a region twice',
      })
      .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
      .optional()
      .describe('Where machines may be bought. Default: the default VPC of every enabled region.'),
  }),
  {
    cel: '!has(self.externalId) || has(self.controllerRoleArn)',
    holds: (account) => account.externalId === undefined || account.controllerRoleArn !== undefined,
    message: 'externalId needs controllerRoleArn',
  },
);
export type AwsAccount = z.infer<typeof awsAccount>;

export const awsTemplate = withRules(
  z.object({
    image: text(128)
      .optional()
      .describe(
        "An AMI id, or a name in which * matches anything; the newest is used. Default: Canonical's Ubuntu 24.04.",
      ),
    imageOwner: shaped(
      15,
      /^([0-9]{12}|self|amazon|aws-marketplace)$/,
      'must be an account id of 12 digits in quotes, self, amazon or aws-marketplace',
    )
      .optional()
      .describe('Whose image it must be. Default: self for a name, and anyone for an id.'),
    metadataHopLimit: z
      .int()
      .min(1)
      .max(64)
      .optional()
      .describe("2 lets pods reach the instance's metadata and role. Default: 1, the host's network only."),
  }),
  {
    cel: '!has(self.imageOwner) || has(self.image)',
    holds: (template) => template.imageOwner === undefined || template.image !== undefined,
    message: 'imageOwner needs image',
  },
);
export type AwsTemplate = z.infer<typeof awsTemplate>;
