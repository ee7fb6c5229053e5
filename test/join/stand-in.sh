#!/usr/bin/env bash
# Stands in, by the name that it is called by, for what needs the internet, systemd or the real kernel.
set -euo pipefail

start_containerd() {
  setsid containerd &>/var/log/containerd.log </dev/null &
  until ctr version &>/dev/null; do sleep 0.1; done

  # There is no registry, so the one image is made here.
  mkdir -p /tmp/image/layer/bin && cd /tmp/image
  cp /run/bin/busybox layer/bin/
  tar -C layer -cf layer.tar bin
  printf '{"architecture": "%s", "os": "linux", "config": {"Cmd": ["/bin/busybox", "sleep", "3600"]},
    "rootfs": {"type": "layers", "diff_ids": ["sha256:%s"]}}' \
    "$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')" "$(sha256sum layer.tar | cut -d ' ' -f 1)" >config.json
  echo '[{"Config": "config.json", "RepoTags": ["images.test/sleep:1"], "Layers": ["layer.tar"]}]' >manifest.json
  tar -cf image.tar manifest.json config.json layer.tar
  ctr -n k8s.io images import image.tar >/dev/null
}

stop_kubelet() {
  [[ ! -e /run/kubelet.pid ]] || kill "$(</run/kubelet.pid)" 2>/dev/null || true
  rm -f /run/kubelet.pid
}

# As the unit of the kubelet and kubeadm packages does.
start_kubelet() {
  stop_kubelet
  local flags
  read -ra flags < <(sed -sn -E 's/^KUBELET_(KUBEADM|EXTRA)_ARGS="?([^"]*)"?$/\2/p' /var/lib/kubelet/kubeadm-flags.env /etc/default/kubelet | xargs)
  setsid kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf \
    --config=/var/lib/kubelet/config.yaml "${flags[@]}" &>>/proc/1/fd/1 </dev/null &
  echo $! >/run/kubelet.pid
}

case "${0##*/} $*" in
  'apt-get install'*) echo 'KUBELET_EXTRA_ARGS=' >/etc/default/kubelet ;;
  'apt-cache madison'*) echo "$2 | $(kubeadm version -o short | tr -d v)-1.1 | Packages" ;;
  curl*) touch "$5" ;;
  'systemctl restart containerd') start_containerd ;;
  'systemctl start kubelet' | 'systemctl restart kubelet') start_kubelet ;;
  'systemctl stop kubelet') stop_kubelet ;;
esac
