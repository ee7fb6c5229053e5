import { DIRECTORY, toYaml } from './cloud-config.js';
import type { KubeadmTarget } from './cluster.js';
import type { Step } from './host.js';
import { kubeletConfiguration, kubeletFlags, type JoiningNode, tokenText } from './node.js';
import { shellQuote } from './shell.js';

const JOIN_CONFIGURATION = `${DIRECTORY}/kubeadm-join.yaml`;
const DISCOVERY = `${DIRECTORY}/discovery.yaml`;
const PATCHES = `${DIRECTORY}/patches`;
const CRI_SOCKET = 'unix:///run/containerd/containerd.sock';

type Node = JoiningNode<KubeadmTarget>;

/** kubeadm has to match the control plane, whose configuration it reads. The kubelet may be older. */
export function installPackages({ version, target, bootstrap }: Node): Step {
  const repository = (bootstrap.kubeadm?.packageRepository ?? 'https://pkgs.k8s.io').replace(/\/+$/, '');
  return {
    files: {
      // containerd 1.7 and 2 both read version 2.
      [`${DIRECTORY}/containerd.toml`]: `version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = ${target.cgroupDriver === 'systemd'}
`,
    },
    script: `KUBERNETES_VERSION=${shellQuote(version)}
CONTROL_PLANE_VERSION=${shellQuote(target.controlPlane.minor)}
CONTROL_PLANE_PATCH=${target.controlPlane.patch}
REPOSITORY=${shellQuote(repository)}
export DEBIAN_FRONTEND=noninteractive

add_repository() {
  local url="$REPOSITORY/core:/stable:/v$1/deb/" key="/etc/apt/keyrings/kubernetes-$1.asc"
  retry curl -fsSL --max-time 30 -o "$key" "\${url}Release.key"
  chmod 0644 "$key"
  echo "deb [signed-by=$key] $url /" >"/etc/apt/sources.list.d/kubernetes-$1.list"
}

# The newest release of a package in a minor version that is not ahead of the control plane; else the oldest.
release_of() {
  apt-cache madison "$1" | awk '{print $3}' | sort -V |
    awk -F '[.-]' -v minor="$2" -v plane="$CONTROL_PLANE_VERSION" -v patch="$CONTROL_PLANE_PATCH" '
      index($0, minor ".") == 1 && (best == "" || index($0, plane ".") != 1 || $3 <= patch) { best = $0 }
      END { if (best == "") exit 1; print best }'
}

install_packages() {
  local kubelet kubeadm runtime=(containerd)
  if command -v containerd >/dev/null; then runtime=(); fi
  apt-get update -q &&
    kubelet=$(release_of kubelet "$KUBERNETES_VERSION") &&
    kubeadm=$(release_of kubeadm "$CONTROL_PLANE_VERSION") &&
    apt-get install -qy --no-install-recommends --allow-downgrades --allow-change-held-packages \\
      -o DPkg::Lock::Timeout=120 -o Dpkg::Options::=--force-confold \\
      "\${runtime[@]}" conntrack "kubelet=$kubelet" "kubeadm=$kubeadm"
}

mkdir -p /etc/apt/keyrings /etc/containerd
[[ -e /etc/containerd/config.toml ]] || cp ${DIRECTORY}/containerd.toml /etc/containerd/config.toml
add_repository "$KUBERNETES_VERSION"
[[ $CONTROL_PLANE_VERSION == "$KUBERNETES_VERSION" ]] || add_repository "$CONTROL_PLANE_VERSION"
retry install_packages
apt-mark hold kubelet kubeadm
systemctl enable containerd kubelet
systemctl restart containerd`,
  };
}

export function join(node: Node): Step {
  return {
    files: {
      [JOIN_CONFIGURATION]: toYaml(joinConfiguration(node)),
      [`${PATCHES}/kubeletconfiguration+merge.yaml`]: toYaml(kubeletConfiguration(node.kubelet)),
      ...(!node.target.advertised && { [DISCOVERY]: toYaml(discoveryKubeconfig(node)) }),
    },
    script: `if [[ -n $NODE_IP ]]; then
  touch /etc/default/kubelet
  flags=$(sed -n 's/^KUBELET_EXTRA_ARGS=//p' /etc/default/kubelet | tail -n 1 | sed -E "s/^([\\"'])(.*)\\1$/\\2/")
  echo "KUBELET_EXTRA_ARGS=--node-ip=$NODE_IP $flags" >>/etc/default/kubelet
fi

join_cluster() {
  kubeadm join --config ${JOIN_CONFIGURATION} --node-name "$NODE_NAME" && return
  # With its certificate the kubelet registers by itself, and the token may be revoked already.
  [[ -e /etc/kubernetes/kubelet.conf ]] && return
  kubeadm reset --force --cri-socket ${CRI_SOCKET}
  return 1
}
retry join_cluster
rm ${JOIN_CONFIGURATION}`,
  };
}

function joinConfiguration(node: Node): object {
  const { target } = node;
  const token = tokenText(node);
  const v1beta4 = Number(target.controlPlane.minor.split('.')[1]) >= 31;
  const flags = kubeletFlags(node);
  return {
    apiVersion: `kubeadm.k8s.io/${v1beta4 ? 'v1beta4' : 'v1beta3'}`,
    kind: 'JoinConfiguration',
    // After discovery by token kubeadm turns to the server in cluster-info, so any other has to come from a file.
    discovery: target.advertised
      ? { bootstrapToken: { apiServerEndpoint: target.endpoint, token, caCertHashes: target.caHashes } }
      : { file: { kubeConfigPath: DISCOVERY }, tlsBootstrapToken: token },
    nodeRegistration: {
      name: node.nodeName,
      criSocket: CRI_SOCKET,
      kubeletExtraArgs: v1beta4 ? Object.entries(flags).map(([name, value]) => ({ name, value })) : flags,
      taints: node.taints.toSorted((a, b) => (`${a.key}:${a.effect}` < `${b.key}:${b.effect}` ? -1 : 1)),
    },
    patches: { directory: PATCHES },
  };
}

function discoveryKubeconfig({ target }: Node): object {
  const cluster = {
    server: `https://${target.endpoint}`,
    'certificate-authority-data': Buffer.from(target.ca).toString('base64'),
  };
  return { apiVersion: 'v1', kind: 'Config', clusters: [{ name: '', cluster }] };
}
