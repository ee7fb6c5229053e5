import { BlockList, isIP } from 'node:net';

const LOOPBACK = ['127.0.0.0/8', '0.0.0.0/8', '::1/128', '::/128'];
const LINK_LOCAL = ['169.254.0.0/16', 'fe80::/10'];
const PRIVATE = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', 'fc00::/7'];

export interface ClusterNetwork {
  serviceSubnets: readonly string[];
  dnsDomain: string;
}

/** A server's `host:port` in canonical form, or undefined when it is not an https URL. */
export function endpointOf(server: string): string | undefined {
  const url = URL.parse(server);
  if (url?.protocol !== 'https:' || url.port === '0') return undefined;
  return `${url.hostname}:${url.port || 443}`;
}

/** Why a new machine could not reach `host:port`, as far as the address alone tells. */
export function whyUnreachable(endpoint: string, cluster: ClusterNetwork, privateNetwork: boolean): string | undefined {
  const host = endpoint.replace(/\.?:\d+$/, '').replace(/^\[(.*)\]$/, '$1');
  const under = (domain: string) => `.${host}`.endsWith(`.${domain}`);

  if (under('localhost') || within(host, LOOPBACK)) return 'is a loopback address';
  if (within(host, LINK_LOCAL)) return 'is a link-local address';
  const serviceName = ['kubernetes', 'kubernetes.default'].includes(host) || under('svc');
  if (serviceName || under(`svc.${cluster.dnsDomain}`) || within(host, cluster.serviceSubnets)) {
    return 'exists only inside the cluster';
  }
  if (!privateNetwork && within(host, PRIVATE)) return 'is a private address, and the machines have no private network';
  return undefined;
}

function within(host: string, subnets: readonly string[]): boolean {
  if (!isIP(host)) return false;
  const family = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const subnet of subnets) {
    const [address = '', prefix] = subnet.split('/');
    list.addSubnet(address, Number(prefix), family(address));
  }
  return list.check(host, family(host));
}
