import type { FleetNode } from '../crds/fleetnode.js';
import type { KubeClient } from '../kube/client.js';
import type { EventRecorder } from '../kube/events.js';
import { WorkQueue } from '../kube/work-queue.js';
import { asAnnotations, type MarkChanges } from '../model/marks.js';
import type { Logger } from '../telemetry/logger.js';
import type { Metrics } from '../telemetry/metrics.js';
import { FLEET_NODES } from './resources.js';
import type { State } from './state.js';

/** What every controller is given. */
export interface Context extends State {
  client: KubeClient;
  events: EventRecorder;
  metrics: Metrics;
  logger: Logger;
}

/** When to look at the object again, if no change comes first. */
export type RecheckAt = number | undefined;

export type Queues = Record<string, WorkQueue>;

const STALE_RETRY_MS = 500;

/** A queue whose reconciles wait while the caches are stale, and are logged and timed. */
export function controllerQueue(
  { cluster, logger, metrics }: Context,
  options: { name: string; concurrency: number; groupOf?: (key: string) => string; evenIfStale?: boolean },
  reconcile: (key: string) => Promise<RecheckAt>,
): WorkQueue {
  return new WorkQueue({
    ...options,
    logger,
    onReconcile: (seconds, result) => metrics.reconcileTime.observe({ queue: options.name, result }, seconds),
    async reconcile(key) {
      if (cluster.stale && !options.evenIfStale) return { requeueAfterMs: STALE_RETRY_MS };
      const recheckAt = await reconcile(key);
      return { requeueAfterMs: recheckAt === undefined ? undefined : recheckAt - Date.now() };
    },
  });
}

export async function setMarks(
  { client, cluster }: Context,
  { metadata }: FleetNode,
  marks: MarkChanges,
): Promise<FleetNode> {
  const patch = { metadata: { uid: metadata.uid, annotations: asAnnotations(marks) } };
  const written = await client.patch(FLEET_NODES, metadata, patch);
  cluster.fleetNodes.observe(written);
  return written;
}
