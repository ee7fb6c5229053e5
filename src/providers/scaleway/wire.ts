// What we read of Scaleway's answers.
import { z } from 'zod';

const words = z.string().nullish();

export const cluster = z.object({ status: z.string(), version: z.string(), type: z.string() });

export const pool = z.object({
  id: z.string(),
  name: z.string(),
  status: z.string(),
  version: z.string(),
  node_type: z.string(),
  zone: z.string(),
  size: z.int().nonnegative(),
  tags: z.array(z.string()),
  placement_group_id: words,
  labels: z.record(z.string(), z.string()).nullish(),
  taints: z.array(z.object({ key: z.string(), value: z.string(), effect: z.string() })).nullish(),
  error_message: words,
});
export type Pool = z.infer<typeof pool>;

export const node = z.object({
  id: z.string(),
  pool_id: z.string(),
  name: z.string(),
  status: z.string(),
  provider_id: words,
  srn: words,
  error_message: words,
  created_at: words,
});
export type Node = z.infer<typeof node>;

export const serverType = z.object({
  arch: z.string(),
  ncpus: z.number(),
  ram: z.number(),
  gpu: z.number().nullish(),
  gpu_info: z.object({ gpu_manufacturer: z.string(), gpu_name: z.string() }).nullish(),
  hourly_price: z.number().nullish(),
  end_of_service: z.boolean().optional(),
});
export type ServerType = z.infer<typeof serverType>;

const detail = z.object({ argument_name: words, help_message: words, reason: words, resource: words, action: words });

export const fault = z.object({
  type: z.string(),
  message: z.string().default(''),
  resource: words,
  current_state: words,
  reason: words,
  help_message: words,
  reset_seconds: z.number().nullish(),
  details: z.array(detail).catch([]),
});
export type Fault = z.infer<typeof fault>;
