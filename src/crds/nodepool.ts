import { z } from 'zod';
import { disruption, repair } from './disruption.js';
import { limits, objectName, setOf } from './fields.js';
import { metadata } from './metadata.js';
import { LABELS } from './names.js';
import { immutable, withRules } from './rules.js';
import { commonStatus, nodeSummary, shortText, time } from './status.js';
import { template } from './template.js';

export const MAX_POOL_SIZE = 5000;

const spreadKey = z.enum([
  LABELS.zone,
  LABELS.region,
  LABELS.provider,
  LABELS.instanceType,
  LABELS.family,
  LABELS.capacityType,
]);

export const nodePoolSpec = z.object({
  fleet: withRules(objectName, immutable('fleet cannot be changed: create a new pool in the other Fleet')).describe(
    'The Fleet whose accounts and limits the pool uses. It cannot be changed.',
  ),
  replicas: z
    .int()
    .min(0)
    .max(MAX_POOL_SIZE)
    .optional()
    .describe('How many nodes to keep. Unset, the pool keeps the count that it has.'),
  limits: limits.optional().describe('Caps on this pool alone. No launch passes one; lowering one removes nothing.'),
  spread: setOf(spreadKey, 3)
    .optional()
    .describe('Keeps the nodes even over these labels as they come and go. Default: none.'),
  template: template.optional().describe('What the nodes are like.'),
  disruption: disruption.optional().describe('One budget for every voluntary removal.'),
  repair: repair.optional().describe('When broken nodes are replaced.'),
  deletionPolicy: z
    .enum(['Delete', 'Orphan', 'Protect'])
    .optional()
    .describe(
      'What deleting the pool does. Delete, the default, drains and removes the machines. Orphan leaves them running. Protect waits until this is changed.',
    ),
  paused: z.boolean().optional().describe('Observe and report, and change nothing.'),
});

const joinFailures = z.object({
  count: z.int().describe('How many rounds of launches in a row did not join.'),
  lastAt: time.describe('When the last round was given up.'),
  node: shortText.describe('A node of that round.'),
  generations: shortText.describe(
    "The pool's and the Fleet's generation at the time. An edit to either starts afresh.",
  ),
});
export type JoinFailures = z.infer<typeof joinFailures>;

export const nodePoolStatus = z.object({
  ...commonStatus,
  ...nodeSummary.shape,
  nextWindow: time.optional().describe('When the next maintenance window opens, while none is open.'),
  joinFailures: joinFailures.optional().describe('Launches that never joined, since the last one that did.'),
});

export const nodePool = z.object({ metadata, spec: nodePoolSpec, status: nodePoolStatus.optional() });

export type NodePool = z.infer<typeof nodePool>;
export type NodePoolSpec = NodePool['spec'];
