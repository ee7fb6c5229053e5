import type { Fleet } from '../crds/fleet.js';
import type { FleetNode } from '../crds/fleetnode.js';
import type { NodePool } from '../crds/nodepool.js';
import { isStatus } from '../kube/api-error.js';
import { KubeClient } from '../kube/client.js';
import { loadConnection } from '../kube/connection.js';
import { Informer } from '../kube/informer.js';
import { FLEET_NODES, FLEETS, NODE_POOLS } from '../state/resources.js';
import { createLogger } from '../telemetry/logger.js';

export interface Objects {
  fleets: Fleet[];
  pools: NodePool[];
  fleetNodes: FleetNode[];
}

const GATHER_MS = 200;

/** A client for a command, with the caller's own kubeconfig. */
function commandClient(kubeconfig: string | undefined): KubeClient {
  return new KubeClient(loadConnection(kubeconfig), { userAgent: 'nodefleet' });
}

async function listObjects(client: KubeClient): Promise<Objects> {
  try {
    const [fleets, pools, fleetNodes] = await Promise.all([
      client.list(FLEETS),
      client.list(NODE_POOLS),
      client.list(FLEET_NODES),
    ]);
    return { fleets, pools, fleetNodes };
  } catch (error) {
    throw explainMissingCrds(error);
  }
}

export function explainMissingCrds(error: unknown): unknown {
  return isStatus(error, 404) ? new Error("nodefleet's CRDs are not installed in this cluster") : error;
}

/** Calls `show` once and, given `watchUntil`, again after each burst of changes. */
export async function readObjects(
  kubeconfig: string | undefined,
  show: (objects: Objects) => void,
  watchUntil?: AbortSignal,
): Promise<void> {
  const client = commandClient(kubeconfig);
  try {
    // A plain list fails at once and says why, where an informer would retry for ever.
    show(await listObjects(client));
    if (watchUntil) await watchObjects(client, show, watchUntil);
  } finally {
    client.close();
  }
}

async function watchObjects(client: KubeClient, show: (objects: Objects) => void, signal: AbortSignal): Promise<void> {
  const options = { logger: createLogger('warn', process.stderr) };
  const informers = [
    new Informer(client, FLEETS, options),
    new Informer(client, NODE_POOLS, options),
    new Informer(client, FLEET_NODES, options),
  ] as const;
  const [fleets, pools, fleetNodes] = informers;
  let timer: NodeJS.Timeout | undefined;
  const showSoon = () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      if (informers.every(({ synced }) => synced))
        show({ fleets: fleets.list(), pools: pools.list(), fleetNodes: fleetNodes.list() });
    }, GATHER_MS).unref();
  };
  for (const informer of informers) {
    informer.onChange(showSoon);
    void informer.whenSynced().then(showSoon);
  }
  await Promise.all(informers.map((informer) => informer.run(signal)));
}
