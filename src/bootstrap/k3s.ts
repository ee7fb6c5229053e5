import { DIRECTORY, toYaml } from './cloud-config.js';
import type { K3sTarget } from './cluster.js';
import type { Step } from './host.js';
import { type JoiningNode, ownLabels, settingFlags, taintWords, tokenText } from './node.js';
import { shellQuote } from './shell.js';

/** A drop-in, so that a config.yaml from the image or from preJoin still counts. */
const CONFIGURATION = '/etc/rancher/k3s/config.yaml.d/50-nodefleet.yaml';
const INSTALLER = `${DIRECTORY}/install-k3s.sh`;
/** k3s allows these by default for its service load balancer, and a list of the pool's would drop them. */
const SERVICE_LB_SYSCTLS = ['net.ipv4.ip_forward', 'net.ipv6.conf.all.forwarding'];

/** The installer picks the binary for the machine's architecture and checks its hash. */
export function join(node: JoiningNode<K3sTarget>): Step {
  const { version, target } = node;
  const release =
    version === target.controlPlane.minor
      ? `INSTALL_K3S_VERSION=${shellQuote(target.release)}`
      : `INSTALL_K3S_CHANNEL=${shellQuote(`v${version}`)}`;
  return {
    files: { [CONFIGURATION]: toYaml(configuration(node)) },
    script: `export ${release}
agent=(agent --node-name "$NODE_NAME")
if [[ -n $NODE_IP ]]; then
  # Left to itself, flannel takes the interface of the default route.
  interface=$(ip -o address show to "$NODE_IP" | awk 'NR == 1 { print $2 }')
  agent+=(--node-ip "$NODE_IP" \${interface:+--flannel-iface "$interface"})
fi

[[ -e ${INSTALLER} ]] || retry curl -fsSL --max-time 30 -o ${INSTALLER} https://get.k3s.io
retry sh ${INSTALLER} "\${agent[@]}"`,
  };
}

function configuration(node: JoiningNode<K3sTarget>): object {
  const { target, kubelet = {}, bootstrap } = node;
  const sysctls = kubelet.allowedUnsafeSysctls;
  const flags = {
    ...(bootstrap.externalCloudProvider && { 'cloud-provider': 'external' }),
    ...settingFlags({ ...kubelet, allowedUnsafeSysctls: sysctls && [...new Set([...sysctls, ...SERVICE_LB_SYSCTLS])] }),
  };
  // A key that ends in + adds to the list of an earlier file.
  const adding = (key: string, values: string[]) => values.length > 0 && { [`${key}+`]: values };
  return {
    server: `https://${target.endpoint}`,
    token: `K10${target.caHash}::${tokenText(node)}`,
    'node-name': node.nodeName,
    ...adding('node-label', ownLabels(node)),
    ...adding('node-taint', taintWords(node)),
    ...adding(
      'kubelet-arg',
      Object.entries(flags).map(([name, value]) => `${name}=${value}`),
    ),
  };
}
