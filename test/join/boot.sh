#!/usr/bin/env bash
# The machine's first process. It builds the machine around itself, then does what cloud-init would.
# FOLDER holds `files`, the user data's write_files, and `api.sock`, which leads to the API server.
set -euo pipefail
[[ $$ == 1 ]] || { echo 'machine.sh starts this in namespaces of its own' && exit 2; }

root=$FOLDER/layers/root
mkdir "$FOLDER/layers"
mount -t tmpfs layers "$FOLDER/layers"
mkdir "$FOLDER"/layers/{upper,work,root}
mount -t overlay overlay -o "lowerdir=/,upperdir=$FOLDER/layers/upper,workdir=$FOLDER/layers/work" "$root"
for path in run tmp var/lib var/log dev; do mount -t tmpfs -o mode=755 empty "$root/$path"; done

# Lends a file or folder of the real machine, for reading.
lend() {
  mkdir -p "$(dirname "$root$2")"
  if [[ -d $1 ]]; then mkdir -p "$root$2"; else touch "$root$2"; fi
  mount --bind -o ro "$1" "$root$2"
}
for device in null zero random urandom; do lend "/dev/$device" "/dev/$device"; done
ln -s /proc/self/fd "$root/dev/fd"
ln -s /dev/null "$root/dev/kmsg"
for program in "$TOOLS"/* "$NODE"; do lend "$program" "/run/bin/${program##*/}"; done
lend "$HERE" /run/test
lend "$FOLDER/api.sock" /run/api.sock

mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"
if [[ $(stat -fc %T /sys/fs/cgroup) == cgroup2fs ]]; then
  mount -t cgroup2 cgroup2 "$root/sys/fs/cgroup"
  mkdir "$root/sys/fs/cgroup/init"
  echo 1 >"$root/sys/fs/cgroup/init/cgroup.procs"
else
  mount -t tmpfs cgroups "$root/sys/fs/cgroup"
  while IFS=: read -r _ controllers _; do
    [[ -n $controllers ]] || continue
    mkdir "$root/sys/fs/cgroup/${controllers#name=}"
    mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$root/sys/fs/cgroup/${controllers#name=}"
  done <"$root/proc/self/cgroup"
fi

# The kubelet sets these for the whole kernel, so it gets copies, and the real ones cannot be written.
for part in vm kernel fs; do lend "/proc/sys/$part" "/proc/sys/$part"; done
for setting in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
  [[ -e /proc/sys/$setting ]] || continue
  cat "/proc/sys/$setting" >"$FOLDER/layers/${setting##*/}"
  mount --bind "$FOLDER/layers/${setting##*/}" "$root/proc/sys/$setting"
done

# Both ends of the link are in here. One is the machine's address, and the other stands for the control plane.
hostname "$NAME"
ip link set lo up
ip link add eth0 type veth peer name plane
ip address add 192.0.2.2/32 dev eth0
ip address add 192.0.2.1/32 dev plane
for link in eth0 plane; do ip link set "$link" up; done
rm -f "$root"/etc/{hosts,resolv.conf,hostname,machine-id}
printf '127.0.0.1 localhost\n192.0.2.1 control-plane.sandbox.test\n192.0.2.2 %s\n' "$NAME" >"$root/etc/hosts"
tr -d - </proc/sys/kernel/random/uuid >"$root/etc/machine-id"
rm -rf "$root"/etc/{kubernetes,containerd,cni,default/kubelet}
mkdir -p "$root/etc/apt/sources.list.d"
touch "$root"/etc/{resolv.conf,fstab}

for program in apt-get apt-cache apt-mark curl modprobe swapoff sysctl systemctl; do
  ln -s /run/test/stand-in.sh "$root/run/bin/$program"
done
cp -r --preserve=mode "$FOLDER/files/." "$root/"

cd "$root"
pivot_root . tmp
umount -l /tmp
cd /
# shellcheck disable=SC2016 # expanded by the new shell
exec env -i PATH=/run/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root PORT="$PORT" bash -c '
  mount --make-rshared /
  node /run/test/forward.mjs "$PORT" &
  bash /etc/nodefleet/join.sh
  echo "join.sh ended with $?"
  while :; do sleep 60; done'
