import type { ProviderName } from '../crds/clouds/index.js';
import type { KubeClient } from '../kube/client.js';
import { tagValue } from '../model/tags.js';
import type { CloudCall } from '../providers/contract.js';
import type { Logger } from '../telemetry/logger.js';
import { Clouds, type CloudsOptions } from './clouds.js';
import { Cluster } from './cluster.js';
import { ControlPlane } from './control-plane.js';
import { Ledger } from './ledger.js';
import { Recommendations } from './recommendations.js';
import { NAMESPACES } from './resources.js';

export interface StateSettings {
  namespace: string;
  installationId?: string;
  /** The operator's own pod, in `namespace`. */
  podName?: string;
  cloudEndpoints: Readonly<Record<string, string>>;
  cloudQuotaFactor: number;
  /** Durations are in milliseconds. */
  inventoryInterval: number;
  unknownGrace: number;
  launchGrace: number;
}

/** All that the controllers share, and that `plan` and `offerings` read. */
export interface State {
  settings: StateSettings;
  installation: string;
  cluster: Cluster;
  controlPlane: ControlPlane;
  clouds: Clouds;
  ledger: Ledger;
  /** The keys and values of a Secret in the operator's namespace. */
  secret: CloudsOptions['secret'];
  recommendations: Recommendations;
}

export interface StateOptions {
  client: KubeClient;
  settings: StateSettings;
  logger: Logger;
  signal: AbortSignal;
  beforeWrite: () => void;
  onCall: (provider: ProviderName | 'cloudfleet', call: CloudCall) => void;
  /** A command lists the cluster once in place of watching it, and finds credentials its own way. */
  command?: Pick<CloudsOptions, 'secret' | 'ownEnvironment'>;
}

/** Resolves once every cache is filled. No cloud is called until something asks for it. */
export async function openState({
  client,
  settings,
  logger,
  signal,
  beforeWrite,
  onCall,
  command,
}: StateOptions): Promise<State> {
  const [installation, controlPlane] = await Promise.all([
    installationOf(client, settings),
    ControlPlane.read(client, logger, signal),
  ]);
  const cluster = new Cluster(client, settings.namespace, logger);
  await (command ? cluster.listOnce(signal) : Promise.race([cluster.whenSynced(), cluster.run(signal)]));
  signal.throwIfAborted();
  const secret = command?.secret ?? ((name: string) => cluster.secrets.get(`${settings.namespace}/${name}`)?.data);
  const clouds = new Clouds({
    ...settings,
    installation,
    endpoints: settings.cloudEndpoints,
    quotaFactor: settings.cloudQuotaFactor,
    secret,
    signal,
    beforeWrite,
    onCall,
    ...command,
  });
  return {
    settings,
    installation,
    cluster,
    controlPlane,
    clouds,
    secret,
    ledger: new Ledger(),
    recommendations: new Recommendations(),
  };
}

async function installationOf(client: KubeClient, { installationId }: StateSettings): Promise<string> {
  const id = installationId ?? (await client.get(NAMESPACES, { name: 'kube-system' }))?.metadata.uid;
  if (id === undefined) throw new Error('the namespace kube-system does not exist, so --installation-id is needed');
  return tagValue(id);
}

export function ownPodKey({ namespace, podName }: StateSettings): string | undefined {
  return podName === undefined ? undefined : `${namespace}/${podName}`;
}
