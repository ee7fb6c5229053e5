import type { JoinTarget } from '../bootstrap/cluster.js';
import type { JoinToken } from '../bootstrap/token.js';
import { renderUserData } from '../bootstrap/user-data.js';
import type { FleetNodeSpec } from '../crds/fleetnode.js';
import { identityLabels, mergeTaints, UNREGISTERED_TAINT } from '../planning/node-shape.js';
import type { MachineCloud } from '../providers/contract.js';

/** It depends on nothing that an edit can change after the FleetNode is stored, so a repeated launch is identical. */
export function userDataFor(
  name: string,
  spec: FleetNodeSpec,
  cloud: MachineCloud,
  target: JoinTarget,
  token: JoinToken,
): string {
  const { template = {}, accounts = {}, bootstrap = {} } = spec.launch ?? {};
  return renderUserData({
    target,
    token,
    nodeName: name,
    version: spec.version,
    labels: { ...template.labels, ...identityLabels(spec) },
    taints: mergeTaints(template.taints, template.startupTaints, [UNREGISTERED_TAINT]),
    kubelet: template.kubelet,
    preJoin: template.preJoin,
    bootstrap,
    guest: cloud.guest(accounts, bootstrap.externalCloudProvider ?? false),
  });
}
