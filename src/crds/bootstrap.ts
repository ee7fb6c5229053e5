import { z } from 'zod';
import { text } from './fields.js';
import { matching, withRules } from './rules.js';

const joinEndpoint = withRules(
  text(261),
  matching(
    /^([A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?|\[[0-9A-Fa-f:]+\]):[0-9]{1,5}$/,
    'must be host:port without a scheme, such as api.example.com:6443',
  ),
)
  .optional()
  .describe("Where new machines reach the API server, as host:port. Default: the cluster-info ConfigMap's server.");

const kubeadm = z.object({
  joinEndpoint,
  packageRepository: withRules(
    text(512),
    matching(/^https?:\/\/[-A-Za-z0-9._~:/%+]+$/, 'must be an http or https URL without credentials or a query'),
  )
    .optional()
    .describe('A mirror of https://pkgs.k8s.io, with the same paths beneath it.'),
});

export const bootstrap = z.object({
  kubeadm: kubeadm.optional().describe('Join with kubeadm. This is the default.'),
  externalCloudProvider: z.boolean().optional().describe('True where a cloud controller manager runs. Default: false.'),
});
export type Bootstrap = z.infer<typeof bootstrap>;
