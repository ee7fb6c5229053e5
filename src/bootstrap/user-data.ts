import { cloudConfig, JOIN_SCRIPT, type Files } from './cloud-config.js';
import { fillTemplate } from './custom.js';
import { identify, PREAMBLE, preJoin, prepareKernel, type Step } from './host.js';
import * as k3s from './k3s.js';
import * as kubeadm from './kubeadm.js';
import { CannotJoin, type JoiningNode } from './node.js';

export class UserDataTooLarge extends CannotJoin {
  constructor(bytes: number, limit: number, culprit: string) {
    super(`the user data is ${bytes} bytes and the cloud takes at most ${limit}: shorten ${culprit}`);
  }
}

/** The user data that joins one machine. The same node always gives the same text, so a launch can be replayed. */
export function renderUserData(node: JoiningNode): string {
  const userData = render(node);
  const bytes = Buffer.byteLength(userData);
  if (bytes <= node.guest.userDataLimitBytes) return userData;
  const culprit = `${node.target.method === 'custom' ? 'the template, ' : ''}preJoin, labels or taints`;
  throw new UserDataTooLarge(bytes, node.guest.userDataLimitBytes, culprit);
}

// preJoin comes first because it may set up the route or proxy that the other steps download through.
function render(node: JoiningNode): string {
  const { target } = node;
  switch (target.method) {
    case 'custom':
      return fillTemplate({ ...node, target });
    case 'k3s':
      return running([preJoin(node), identify(node), k3s.join({ ...node, target })]);
    case 'kubeadm': {
      const joining = { ...node, target };
      return running([
        preJoin(node),
        prepareKernel(),
        kubeadm.installPackages(joining),
        identify(node),
        kubeadm.join(joining),
      ]);
    }
  }
}

function running(steps: readonly Step[]): string {
  const script = [PREAMBLE, ...steps.map((step) => step.script)].filter(Boolean).join('\n\n');
  const files: Files = { [JOIN_SCRIPT]: `${script}\n` };
  for (const step of steps) Object.assign(files, step.files);
  return cloudConfig(files);
}
