import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { KubeClient } from '../../kube/client.js';
import type { Machine } from '../cloud/machine.js';
import { resource } from '../resources.js';
import { JOIN_SCRIPT } from './cloud-config.js';
import { readCustomUserData } from './custom-user-data.js';
import { K3S_CONFIGURATION, readK3sUserData } from './k3s-user-data.js';
import { caCertHash, discoveryProblem, TOKEN_GROUPS, tokenProblem } from './kubeadm-discovery.js';
import { readKubeadmUserData } from './kubeadm-user-data.js';
import { JoinProblem, type KubeletConfig } from './kubelet-config.js';

const secrets = resource('v1', 'Secret', {
  type: z.string().optional(),
  data: z.record(z.string(), z.string()).optional(),
});

/** Stands in for cloud-init, and for `kubeadm join`, the k3s agent or the user's own script. */
export function firstBoot(
  client: KubeClient,
  ca: string,
  version: string,
): (machine: Machine) => Promise<KubeletConfig> {
  const methods = {
    kubeadm: { read: readKubeadmUserData, caHash: caCertHash(ca) },
    k3s: { read: readK3sUserData, caHash: createHash('sha256').update(ca).digest('hex') },
  };

  async function authenticate(token: string, groups: readonly string[]): Promise<void> {
    const secret = await client.get(secrets, {
      namespace: 'kube-system',
      name: `bootstrap-token-${token.split('.')[0]}`,
    });
    const problem = tokenProblem(token, secret, Date.now(), groups);
    if (problem) throw new JoinProblem(problem);
  }

  return async ({ userData, name, hostname = name }) => {
    if (!userData.includes(JOIN_SCRIPT)) {
      const { kubelet, token } = readCustomUserData(userData, hostname, /1\.\d+/.exec(version)?.[0] ?? version);
      await authenticate(token, []);
      return kubelet;
    }
    const method = userData.includes(`path: ${K3S_CONFIGURATION}\n`) ? 'k3s' : 'kubeadm';
    const { kubelet, discovery } = methods[method].read(userData, hostname);
    const problem = discoveryProblem(discovery, methods[method].caHash);
    if (problem) throw new JoinProblem(problem);
    await authenticate(discovery.token, [TOKEN_GROUPS[method]]);
    return kubelet;
  };
}
