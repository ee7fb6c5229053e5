import { JoinProblem, type KubeletConfig, type Taint } from './kubelet-config.js';

/** A flag's value by its name, without the dashes. */
export type Flags = Partial<Record<string, string>>;

const items = (list = '') => list.split(',').filter(Boolean);
const pairs = (list?: string) => Object.fromEntries(items(list).map((item) => item.split('=', 2) as [string, string]));

/** What a kubelet makes of its command line. */
export function configFromFlags(flags: Flags, hostname: string, version: string): KubeletConfig {
  return {
    nodeName: flags['hostname-override'] ?? hostname,
    labels: pairs(flags['node-labels']),
    taints: items(flags['register-with-taints']).map(taintOf),
    version,
    maxPods: Number(flags['max-pods'] ?? 110),
    reserved: [
      pairs(flags['kube-reserved']),
      pairs(flags['system-reserved']),
      { memory: '100Mi', 'ephemeral-storage': '10%' },
    ],
    externalCloudProvider: flags['cloud-provider'] === 'external',
  };
}

function taintOf(text: string): Taint {
  const [, key, value, effect] = /^([^=:]+)(?:=([^:]*))?:(\w+)$/.exec(text) ?? [];
  if (!key || !effect) throw new JoinProblem(`the taint ${text} is not key[=value]:effect`);
  return { key, value, effect };
}
