// The one place where the operator's parts are constructed and joined.
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { cloudfleetController } from '../controllers/cloudfleet/controller.js';
import { autoscalerController } from '../controllers/autoscaler/controller.js';
import { fleetController } from '../controllers/fleet/controller.js';
import { fleetNodeController } from '../controllers/fleetnode/controller.js';
import { groupController } from '../controllers/group/controller.js';
import { nodePoolController } from '../controllers/nodepool/controller.js';
import { KubeClient } from '../kube/client.js';
import { loadConnection } from '../kube/connection.js';
import { EventRecorder } from '../kube/events.js';
import { LeaderElector } from '../kube/leader-election.js';
import { backoffMs, pause } from '../kube/timing.js';
import { SECOND } from '../model/duration.js';
import type { Context } from '../state/controller.js';
import { openState, type State, type StateOptions } from '../state/state.js';
import { createLogger } from '../telemetry/logger.js';
import { Metrics } from '../telemetry/metrics.js';
import { serveTelemetry } from '../telemetry/server.js';
import { expirePoolCounters, reportGauges } from './gauges.js';
import type { OperatorSettings } from './settings.js';

/** How long calls that are under way get to finish at a stop. */
const WIND_DOWN_MS = 5 * SECOND;

/** Runs until `stop` aborts. Throws if the Lease is lost: a fresh process is the only safe way to stand again. */
export async function runOperator(settings: OperatorSettings, version: string, stop: AbortSignal): Promise<void> {
  const logger = createLogger(settings.logLevel);
  const metrics = new Metrics();
  const connection = loadConnection(settings.kubeconfig);
  const userAgent = `nodefleet/${version}`;

  const leaseClient = new KubeClient(connection, { userAgent });
  const identity = `${settings.podName ?? hostname()}_${randomUUID()}`;
  const elector = settings.leaderElection
    ? new LeaderElector({
        client: leaseClient,
        namespace: settings.namespace,
        name: 'nodefleet',
        identity,
        logger,
        leaseDurationMs: settings.leaseDuration,
      })
    : undefined;
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const beforeWrite = () => {
    closing.signal.throwIfAborted();
    elector?.assertLeader();
  };
  const client = new KubeClient(connection, { userAgent, beforeWrite });

  let role: 'starting' | 'standby' | 'leader' = 'starting';
  metrics.gauge('leader', () => [[{}, Number(role === 'leader')]]);
  const server = await serveTelemetry({
    ...settings.listen,
    metrics: () => metrics.render(),
    ready: () => role !== 'starting',
  });
  const stopWaiting = () => role === 'leader' || closing.abort();
  stop.addEventListener('abort', stopWaiting);

  try {
    const state = await waitForCluster({
      client,
      settings,
      logger,
      beforeWrite,
      signal: closing.signal,
      onCall(provider, { operation, result, seconds, waitedSeconds }) {
        metrics.cloudCalls.inc({ provider, operation, result });
        metrics.cloudCallTime.observe({ provider }, seconds);
        metrics.cloudThrottling.inc({ provider }, waitedSeconds);
      },
    });
    if (!state) return;
    role = 'standby';
    logger.info({ port: server.port, version, installation: state.installation }, 'operator started');
    if (elector && !(await elector.acquire(stop))) return;

    role = 'leader';
    const events = new EventRecorder({ client, logger, component: 'nodefleet' });
    await lead({ ...state, client, events, metrics, logger }, settings, elector, stop);
  } finally {
    // Writes end before the Lease is handed on.
    closing.abort();
    client.close();
    if (role === 'leader') await elector?.release();
    leaseClient.close();
    await server.close();
    logger.info('operator stopped');
  }
}

async function waitForCluster(options: StateOptions): Promise<State | undefined> {
  for (let failures = 1; !options.signal.aborted; failures++) {
    try {
      return await openState(options);
    } catch (err) {
      if (!options.signal.aborted) options.logger.error({ err }, 'Cannot read the cluster');
      await pause(backoffMs(failures, { firstMs: 500, maxMs: 10 * SECOND }), options.signal);
    }
  }
  return undefined;
}

async function lead(
  context: Context,
  settings: OperatorSettings,
  elector: LeaderElector | undefined,
  stop: AbortSignal,
): Promise<void> {
  const held = elector ? elector.hold(stop) : stop.aborted || once(stop, 'abort');
  // A standby's caches may be a moment behind the last leader's final writes.
  await context.cluster.catchUp(context.client);
  const queues = {
    ...fleetController(context, settings.sweepCap),
    ...cloudfleetController(context),
    ...nodePoolController(context),
    ...autoscalerController(context),
    ...fleetNodeController(context),
    ...groupController(context),
  };
  reportGauges(context, queues);
  expirePoolCounters(context);

  const working = new AbortController();
  setMaxListeners(0, working.signal);
  const finished = Promise.all(Object.values(queues).map((queue) => queue.run(working.signal)));
  const end = await held;
  working.abort();
  if (end === 'lost') throw new Error('the Lease was lost');
  await Promise.race([finished.then(() => context.events.flush()), pause(WIND_DOWN_MS)]);
}
