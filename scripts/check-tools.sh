#!/usr/bin/env bash
# Unpacks other people's programs for the checks that use them, and prints the folder to put on PATH.
#   lint  cloud-init and ShellCheck, for npm run test:contract
#   join  containerd, runc, CNI plugins, BusyBox, the kubelet and kubeadm, for npm run test:join
# Debian's packages are unpacked and never installed: installed, cloud-init would run at this machine's next boot.
set -euo pipefail

KUBERNETES_VERSION=1.34.3
folder=${XDG_CACHE_HOME:-$HOME/.cache}/nodefleet/tools-${1:?name lint or join}

# With package lists of its own, apt needs no root.
apt() {
  apt-get -qq -o "Dir::State::Lists=$partial/apt/lists" -o "Dir::Cache=$partial/apt" -o APT::Sandbox::User="$(id -un)" "$@"
}

unpack() {
  (cd "$partial" && apt download "$@")
  for package in "$partial"/*.deb; do
    dpkg-deb -x "$package" "$partial/root"
    rm "$package"
  done
}

link() {
  for path; do ln -s "../root/$path" "$partial/bin/"; done
}

lint() {
  local libraries
  mapfile -t libraries < <(apt install -s --no-install-recommends cloud-init | awk '$1 == "Inst" && $2 ~ /^python3-/ { print $2 }')
  unpack cloud-init shellcheck "${libraries[@]}"
  link usr/bin/shellcheck
  cat >"$partial/bin/cloud-init" <<'WRAPPER'
#!/bin/sh
root=$(dirname "$0")/../root
PYTHONPATH=$root/usr/lib/python3/dist-packages exec /usr/bin/python3 "$root/usr/bin/cloud-init" "$@"
WRAPPER
  chmod +x "$partial/bin/cloud-init"
}

join() {
  unpack containerd runc containernetworking-plugins busybox-static
  micromamba create -qy -p "$partial/root/conda" -c conda-forge "kubernetes-node=$KUBERNETES_VERSION"
  link usr/bin/{containerd,containerd-shim-runc-v2,ctr} usr/sbin/runc usr/lib/cni conda/bin/{kubelet,kubeadm}
  link "$(cd "$partial/root" && find . -type f -name busybox -perm -u+x | head -n 1)"
}

if [[ ! -d $folder ]]; then
  mkdir -p "$(dirname "$folder")"
  partial=$(mktemp -d "$folder.partial-XXXXXX")
  trap 'rm -rf "$partial"' EXIT
  mkdir -p "$partial"/{bin,apt/lists/partial}
  apt update >&2
  case $1 in
    lint | join) "$1" >&2 ;;
    *) echo "name lint or join" >&2 && exit 2 ;;
  esac
  rm -r "$partial/apt"
  mv -T "$partial" "$folder" || [[ -d $folder ]]
fi
echo "$folder/bin"
