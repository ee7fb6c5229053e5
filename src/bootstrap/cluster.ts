import { createHash, X509Certificate } from 'node:crypto';
import { parse } from 'yaml';
import { z } from 'zod';
import type { Bootstrap } from '../crds/bootstrap.js';
import type { Guest } from '../model/guest.js';
import { endpointOf, whyUnreachable } from './endpoint.js';

/** What the cluster says about itself. Each ConfigMap is given as its `data`, and is absent when it does not exist. */
export interface ClusterFacts {
  /** The API server's gitVersion. */
  version: string;
  /** kube-public/cluster-info */
  clusterInfo?: Record<string, string>;
  /** kube-system/kubeadm-config */
  kubeadmConfig?: Record<string, string>;
  /** kube-system/kubelet-config */
  kubeletConfig?: Record<string, string>;
}

export interface JoinTarget {
  /** host:port */
  endpoint: string;
  /** Whether cluster-info names this same endpoint. */
  advertised: boolean;
  /** The cluster's CA certificates, as PEM. */
  ca: string;
  /** The hash of each CA's public key, as kubeadm pins them. */
  caHashes: string[];
  /** The control plane's version, such as 1.34 and 3. */
  controlPlane: { minor: string; patch: number };
  cgroupDriver: 'systemd' | 'cgroupfs';
}

const kubeconfig = z.object({
  clusters: z.array(
    z.object({
      cluster: z.object({ server: z.string().default(''), 'certificate-authority-data': z.string().default('') }),
    }),
  ),
});

const subnetList = z
  .string()
  .transform((list) => list.split(',').map((subnet) => subnet.trim()))
  .pipe(z.array(z.union([z.cidrv4(), z.cidrv6()])));

const clusterConfiguration = z.object({
  networking: z
    .object({ serviceSubnet: subnetList.catch([]), dnsDomain: z.string().default('cluster.local') })
    .default({ serviceSubnet: [], dnsDomain: 'cluster.local' }),
});

const kubeletConfiguration = z.object({ cgroupDriver: z.enum(['systemd', 'cgroupfs']).catch('systemd') });

/** Where and how a new machine joins, or why none could. */
export function resolveJoin(
  bootstrap: Bootstrap,
  facts: ClusterFacts,
  guest: Guest,
): { target: JoinTarget } | { problem: string } {
  const [, minor, patch] = /^v?(1\.\d+)\.(\d+)/.exec(facts.version) ?? [];
  if (!minor) return { problem: `the API server's version, ${JSON.stringify(facts.version)}, is not a 1.x.y release` };

  const info = read(facts.clusterInfo?.kubeconfig, kubeconfig)?.clusters[0]?.cluster;
  if (!info) return lacking('kube-public/cluster-info', facts.clusterInfo, 'kubeconfig', 'bootstrap-token');
  const authorities = certificatesIn(info['certificate-authority-data']);
  if (authorities.length === 0) {
    return lacking('kube-public/cluster-info', facts.clusterInfo, 'CA certificate', 'bootstrap-token');
  }
  const cluster = read(facts.kubeadmConfig?.ClusterConfiguration, clusterConfiguration);
  if (!cluster) {
    return lacking('kube-system/kubeadm-config', facts.kubeadmConfig, 'ClusterConfiguration', 'upload-config kubeadm');
  }
  const kubelet = read(facts.kubeletConfig?.kubelet, kubeletConfiguration);
  if (!kubelet) {
    return lacking('kube-system/kubelet-config', facts.kubeletConfig, 'kubelet configuration', 'upload-config kubelet');
  }

  const chosen = bootstrap.kubeadm?.joinEndpoint;
  const endpoint = endpointOf(chosen ? `https://${chosen}` : info.server);
  const source = chosen ? 'joinEndpoint' : 'the server in kube-public/cluster-info';
  const mend = "set the Fleet's bootstrap.kubeadm.joinEndpoint to a host:port that new machines can reach";
  if (!endpoint) return { problem: `${source} is not a valid https address: ${mend}` };
  const { serviceSubnet, dnsDomain } = cluster.networking;
  const reason = whyUnreachable(endpoint, { serviceSubnets: serviceSubnet, dnsDomain }, guest.privateNetwork);
  if (reason) return { problem: `${source}, ${endpoint}, ${reason}: ${mend}` };

  return {
    target: {
      endpoint,
      advertised: endpoint === endpointOf(info.server),
      ca: authorities.map(String).join(''),
      caHashes: authorities.map(publicKeyHash),
      controlPlane: { minor, patch: Number(patch) },
      cgroupDriver: kubelet.cgroupDriver,
    },
  };
}

function lacking(configMap: string, data: object | undefined, content: string, phase: string): { problem: string } {
  const fault = data ? `has no readable ${content}` : 'is missing';
  return {
    problem: `the ConfigMap ${configMap} ${fault}, and kubeadm join needs it: on a kubeadm cluster, "kubeadm init phase ${phase}" writes it`,
  };
}

function read<T>(yaml: string | undefined, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(parse(yaml ?? '', { logLevel: 'error' }));
  } catch {
    return undefined;
  }
}

/** A cluster has several while its CA is being rotated. */
function certificatesIn(base64: string): X509Certificate[] {
  const bundle = Buffer.from(base64, 'base64').toString();
  const blocks = bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  try {
    return blocks.map((block) => new X509Certificate(block));
  } catch {
    return [];
  }
}

function publicKeyHash(certificate: X509Certificate): string {
  const key = certificate.publicKey.export({ type: 'spki', format: 'der' });
  return `sha256:${createHash('sha256').update(key).digest('hex')}`;
}
