import { z } from 'zod';
import type { KubeClient } from '../../kube/client.js';
import type { Machine } from '../cloud/machine.js';
import { resource } from '../resources.js';
import { caCertHash, discoveryProblem, tokenProblem } from './kubeadm-discovery.js';
import { readKubeadmUserData } from './kubeadm-user-data.js';
import { JoinProblem, type KubeletConfig } from './kubelet-config.js';

const secrets = resource('v1', 'Secret', {
  type: z.string().optional(),
  data: z.record(z.string(), z.string()).optional(),
});

/** Stands in for cloud-init and `kubeadm join`. */
export function kubeadmJoin(client: KubeClient, ca: string): (machine: Machine) => Promise<KubeletConfig> {
  const caHash = caCertHash(ca);
  return async (machine) => {
    const { kubelet, discovery } = readKubeadmUserData(machine.userData, machine.hostname ?? machine.name);
    const secretRef = { namespace: 'kube-system', name: `bootstrap-token-${discovery.token.split('.')[0]}` };
    const problem =
      discoveryProblem(discovery, caHash) ??
      tokenProblem(discovery.token, await client.get(secrets, secretRef), Date.now());
    if (problem) throw new JoinProblem(problem);
    return kubelet;
  };
}
