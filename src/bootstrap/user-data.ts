import { cloudConfig, JOIN_SCRIPT, type Files } from './cloud-config.js';
import { identify, PREAMBLE, preJoin, prepareKernel } from './host.js';
import * as kubeadm from './kubeadm.js';
import type { JoiningNode } from './node.js';

export class UserDataTooLarge extends Error {
  override readonly name = 'UserDataTooLarge';

  constructor(bytes: number, limit: number) {
    super(`the user data is ${bytes} bytes and the cloud takes at most ${limit}: shorten preJoin, labels or taints`);
  }
}

/** The cloud-init that joins one machine. The same node always gives the same text, so a launch can be replayed. */
export function renderUserData(node: JoiningNode): string {
  // preJoin comes first because it may set up the route or proxy that the other steps download through.
  const steps = [preJoin(node), prepareKernel(), kubeadm.installPackages(node), identify(node), kubeadm.join(node)];

  const script = [PREAMBLE, ...steps.map((step) => step.script)].filter(Boolean).join('\n\n');
  const files: Files = { [JOIN_SCRIPT]: `${script}\n` };
  for (const step of steps) Object.assign(files, step.files);

  const userData = cloudConfig(files);
  const bytes = Buffer.byteLength(userData);
  if (bytes > node.guest.userDataLimitBytes) throw new UserDataTooLarge(bytes, node.guest.userDataLimitBytes);
  return userData;
}
