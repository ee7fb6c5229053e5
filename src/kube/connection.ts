import { existsSync, statSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import type { Connection } from './transport.js';

export type { Connection };

/**
 * Takes the first of: the given file, the files in KUBECONFIG, the pod's service account, ~/.kube/config.
 * The client library takes a second to load, so import this module only where it is needed.
 */
export function loadConnection(kubeconfigPath?: string, env: NodeJS.ProcessEnv = process.env): Connection {
  const config = findConfig(kubeconfigPath, env);
  const context = config.getContextObject(config.currentContext);
  if (!config.currentContext)
    throw new Error('The kubeconfig has no current-context; see "kubectl config use-context"');
  if (!context) throw new Error(`The kubeconfig has no context "${config.currentContext}"`);
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error(`The kubeconfig has no cluster "${context.cluster}"`);
  if (!config.getCurrentUser()) throw new Error(`The kubeconfig has no user for the context "${context.name}"`);
  if (!/^https?:\/\//i.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new Error(`The server of the cluster "${cluster.name}" in the kubeconfig is not an https:// URL`);
  }

  let proxy: { agent: RequestOptions['agent']; certificates: string } | undefined;
  return {
    server: cluster.server,
    namespace: context.namespace?.trim() || 'default',
    async requestOptions() {
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options);
      if (!cluster.proxyUrl) return { ...options, agent: undefined };
      // The library makes an agent per request, with the certificates fixed in it. Keep one until they rotate.
      const certificates = [options.ca, options.cert].join();
      if (proxy?.certificates !== certificates) {
        proxy = { agent: options.agent && Object.assign(options.agent, { keepAlive: true }), certificates };
      }
      return { ...options, agent: proxy.agent };
    },
  };
}

function findConfig(kubeconfigPath: string | undefined, env: NodeJS.ProcessEnv): KubeConfig {
  if (kubeconfigPath !== undefined) return mergeFiles([kubeconfigPath]);
  if (env.KUBECONFIG) return mergeFiles(env.KUBECONFIG.split(delimiter));
  if (!env.KUBERNETES_SERVICE_HOST) return mergeFiles([join(env.HOME ?? homedir(), '.kube', 'config')]);
  const config = new KubeConfig();
  config.loadFromCluster();
  return config;
}

/** As kubectl does: absent and empty files are skipped, and the first file to define a name wins. */
function mergeFiles(paths: string[]): KubeConfig {
  const files = paths.filter((path) => existsSync(path) && statSync(path).size > 0).map(readFile);
  if (files.length === 0) {
    throw new Error(
      `No cluster to connect to: there is no kubeconfig at ${paths.join(' or ')}. Set KUBECONFIG to one.`,
    );
  }
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: files.find((file) => file.currentContext)?.currentContext ?? '',
  });
  return merged;
}

function readFile(path: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(path);
  } catch (error) {
    // After its first line, a YAML error quotes the file and the credentials in it.
    const cause = error instanceof Error ? error.message.split('\n')[0] : 'unknown error';
    throw new Error(`Cannot read the kubeconfig ${path}: ${cause}`);
  }
  return config;
}
