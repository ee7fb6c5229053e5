#!/usr/bin/env bash
# machine.sh FOLDER NAME: a stand-in for a cloud machine, which lives until its standard input closes.
# It has its own namespaces and cgroups, a throwaway overlay of this machine's files, and no route to anywhere.
set -euo pipefail
export FOLDER=$1 NAME=$2
HERE=$(dirname "$(realpath "$0")")
export HERE

cgroups=()
if [[ $(stat -fc %T /sys/fs/cgroup) == cgroup2fs ]]; then
  # Under cgroup v2, one that holds processes cannot hand its controllers down.
  cgroups=("/sys/fs/cgroup/nodefleet-join-$$")
else
  while IFS=: read -r _ controllers path; do
    [[ -z $controllers ]] || cgroups+=("/sys/fs/cgroup/${controllers#name=}${path%/}/nodefleet-join-$$")
  done </proc/self/cgroup
fi

clean_up() {
  [[ -z ${machine:-} ]] || { kill -KILL "$machine" && wait "$machine"; } 2>/dev/null || true
  for cgroup in "${cgroups[@]}"; do
    # Its processes take a moment to die.
    for _ in {1..100}; do
      [[ -d $cgroup ]] || break
      find "$cgroup" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.1
    done
    [[ ! -d $cgroup ]] || { echo "cannot remove $cgroup" && exit 1; }
  done
}
trap clean_up EXIT

for cgroup in "${cgroups[@]}"; do
  mkdir "$cgroup"
  for setting in cpuset.cpus cpuset.mems; do
    [[ ! -e $cgroup/$setting || ! -e $cgroup/../$setting ]] || cat "$cgroup/../$setting" >"$cgroup/$setting"
  done
done
(
  for cgroup in "${cgroups[@]}"; do echo "$BASHPID" >"$cgroup/cgroup.procs"; done
  exec unshare --mount --net --pid --uts --ipc --cgroup --fork --kill-child bash "$HERE/boot.sh"
) </dev/null &
machine=$!
read -r _ || true
