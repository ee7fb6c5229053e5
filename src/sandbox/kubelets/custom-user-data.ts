import { JoinProblem, type KubeletConfig } from './kubelet-config.js';
import { configFromFlags, type Flags } from './kubelet-flags.js';

/** What kubeadm and k3s call the kubelet's flags. */
const ALIASES: Flags = {
  'node-name': 'hostname-override',
  'node-label': 'node-labels',
  'node-taint': 'register-with-taints',
};

/** Nothing can run a user's own script here, so it is searched for a bootstrap token and the kubelet's flags. */
export function readCustomUserData(
  userData: string,
  hostname: string,
  version: string,
): { kubelet: KubeletConfig; token: string } {
  const token = /\b[a-z0-9]{6}\.[a-z0-9]{16}\b/.exec(userData)?.[0];
  if (!token) throw new JoinProblem('the user data holds no bootstrap token');
  const flags: Flags = {};
  for (const [, name = '', value] of userData.matchAll(/--([a-z-]+)[= ]["']?(\w[-\w.,:=/]*)/g))
    flags[ALIASES[name] ?? name] = value;
  return { kubelet: configFromFlags(flags, hostname, version), token };
}
