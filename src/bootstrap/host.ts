import { DIRECTORY, type Files } from './cloud-config.js';
import type { JoiningNode } from './node.js';
import { shellQuote } from './shell.js';

/** A part of the join script, and the files that it reads. */
export interface Step {
  script: string;
  files?: Files;
}

export const PREAMBLE = `#!/bin/bash
set -euo pipefail
trap 'echo "nodefleet: join.sh failed at line $LINENO" >&2' ERR

retry() {
  local pause
  for pause in 1 2 4 8 15 30 30 30 60; do
    "$@" && return
    echo "nodefleet: $1 failed; trying again in $pause s" >&2
    sleep "$pause"
  done
  "$@"
}`;

/** Each command is a file of its own, so that no text in it can change the script around it. */
export function preJoin({ preJoin: commands = [] }: JoiningNode): Step {
  const files = commands.map((command, index) => [`${DIRECTORY}/pre-join/${index}.sh`, `${command}\n`] as const);
  return { files: Object.fromEntries(files), script: files.map(([path]) => `bash -eo pipefail ${path}`).join('\n') };
}

export function prepareKernel(): Step {
  return {
    files: {
      '/etc/modules-load.d/nodefleet.conf': 'overlay\nbr_netfilter\n',
      '/etc/sysctl.d/90-nodefleet.conf':
        'net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\nnet.bridge.bridge-nf-call-ip6tables = 1\n',
    },
    script: `modprobe -a overlay br_netfilter
sysctl -q -p /etc/sysctl.d/90-nodefleet.conf
swapoff -a
sed -i -E '/^[^#].*[[:space:]]swap[[:space:]]/s/^/#/' /etc/fstab`,
  };
}

/** Sets NODE_IP, which is empty where the kubelet finds the right one itself, and NODE_NAME. */
export function identify({ guest, nodeName }: JoiningNode): Step {
  const ask = (variable: string, file: string, command: string | undefined, otherwise: string): Step => {
    if (!command) return { script: `${variable}=${otherwise}` };
    const path = `${DIRECTORY}/${file}`;
    return { files: { [path]: `${command}\n` }, script: `${variable}=$(retry answer_of ${path})` };
  };
  const address = ask('NODE_IP', 'private-address.sh', guest.privateAddressCommand, "''");
  const name = ask('NODE_NAME', 'node-name.sh', guest.nodeNameCommand, shellQuote(nodeName));
  return {
    files: { ...address.files, ...name.files },
    script: `answer_of() {
  local answer
  answer=$(bash -eo pipefail "$1") && [[ -n $answer ]] && echo "$answer"
}
${address.script}
${name.script}`,
  };
}
