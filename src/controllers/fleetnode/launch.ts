// Repeats one identical launch until its outcome is known.
import { CannotJoin } from '../../bootstrap/node.js';
import type { FleetNode } from '../../crds/fleetnode.js';
import { backoffMs } from '../../kube/timing.js';
import { SECOND } from '../../model/duration.js';
import { instanceRefOf, LATE_LAUNCH_MS } from '../../model/marks.js';
import { ProviderError } from '../../model/provider-error.js';
import { parseQuantity } from '../../model/quantity.js';
import { isTaggedAs, launchKey, machineTags } from '../../planning/fleetnode-spec.js';
import { policyOf } from '../../planning/pool/policy.js';
import { MOST_UNEXPLAINED_FAILURES } from '../../planning/set-aside.js';
import type { Account } from '../../state/account.js';
import { cloudProblem } from '../../state/cloud-problem.js';
import { type Context, setMarks } from '../../state/controller.js';
import { whyCalledOff } from '../../state/orders.js';
import { FLEET_NODES } from '../../state/resources.js';
import type { Order } from '../../state/set-asides.js';
import { joinTargetFor, userDataFor } from '../../state/user-data.js';
import type { LaunchRequest, MachineCloud } from '../../providers/contract.js';
import type { JoinTokens } from './join-tokens.js';
import type { Progress } from './progress.js';

const RETRY = { firstMs: 500, maxMs: 30 * SECOND };

export interface Launching {
  context: Context;
  tokens: JoinTokens;
  fleetNode: FleetNode;
  progress: Progress;
  cloud: MachineCloud;
  account: Account;
}

/** Returns when and why the launch has to be tried again, if it has. */
export async function launch(launching: Launching): Promise<Progress['retry']> {
  const { context, fleetNode, progress, account } = launching;
  try {
    // An earlier attempt may have worked, and a repeat could then be refused for the very quota that it used.
    if (progress.hiddenUntil > 0) {
      const earlier = await account.read(instanceRefOf(fleetNode));
      if (earlier !== 'gone' && isTaggedAs(earlier, fleetNode.metadata.name, context.installation)) return undefined;
    }
    const calledOff = whyCalledOff(context, [fleetNode], Date.now());
    // A machine that an earlier attempt made is kept, so it first has its time to show.
    if (calledOff && Date.now() < progress.hiddenUntil)
      return { at: progress.hiddenUntil, problem: { reason: 'LimitReached', message: calledOff } };
    if (calledOff) return await giveUp(context, fleetNode, calledOff);
    const setAside = account.setAsides.blocking(orderOf(fleetNode), Date.now());
    if (setAside && progress.hiddenUntil === 0) throw new ProviderError(setAside.message, setAside);
    await send(launching, await requestFor(launching));
    return undefined;
  } catch (thrown) {
    const error =
      thrown instanceof CannotJoin
        ? new ProviderError(thrown.message, { kind: 'invalid', scope: ['template'] })
        : thrown;
    if (!(error instanceof ProviderError)) throw error;
    if (isFinal(error, progress)) return failLaunch(context, fleetNode, account, error);
    const at = Date.now() + (error.retryAfterMs ?? backoffMs(progress.unexplainedFailures + 1, RETRY));
    return { at, problem: cloudProblem(fleetNode.spec.provider, error) };
  }
}

async function requestFor({ context, tokens, fleetNode, progress, cloud }: Launching): Promise<LaunchRequest> {
  const {
    metadata: { name },
    spec,
  } = fleetNode;
  const { template = {}, accounts = {}, bootstrap = {} } = spec.launch ?? {};
  const join = joinTargetFor(context, bootstrap, cloud, accounts);
  if ('problem' in join) throw new CannotJoin(join.problem.message);

  const { joinTimeoutMs } = policyOf(context.cluster.pools.get(spec.pool)?.spec ?? {}, 0);
  const token = await tokens.issue(fleetNode.metadata, progress, {
    group: join.target.tokenGroup,
    expiresAt: Date.now() + joinTimeoutMs + LATE_LAUNCH_MS,
  });
  return {
    ...instanceRefOf(fleetNode),
    arch: spec.arch,
    gpus: spec.resources.gpus,
    diskBytes: spec.disk && parseQuantity(spec.disk.size),
    tags: machineTags(name, spec, context.installation),
    userData: userDataFor(name, spec, cloud, join.target, token),
    externalCloudProvider: bootstrap.externalCloudProvider,
    accounts,
    template,
  };
}

async function send({ context, fleetNode, progress, account }: Launching, request: LaunchRequest): Promise<void> {
  const mayBeHidden = () => (progress.hiddenUntil = Date.now() + context.settings.launchGrace);
  try {
    const instance = await account.provider.launch(request);
    mayBeHidden();
    progress.accepted = { id: instance.id, operation: instance.operation };
    account.inventory.saw(instance, Date.now());
    noteAccepted(account, fleetNode);
  } catch (error) {
    if (!(error instanceof ProviderError) || error.outcome === 'unknown') mayBeHidden();
    throw error;
  }
}

function isFinal({ kind }: ProviderError, progress: Progress): boolean {
  if (kind === 'unavailable') return ++progress.unexplainedFailures >= MOST_UNEXPLAINED_FAILURES;
  return kind !== 'throttled' && kind !== 'busy';
}

export async function failLaunch(
  context: Context,
  fleetNode: FleetNode,
  account: Account,
  error: ProviderError,
): Promise<undefined> {
  const { fleet, pool, provider, instanceType, zone } = fleetNode.spec;
  account.setAsides.add(orderOf(fleetNode), error, Date.now());
  account.streaks.refused(fleetNode.spec, error.message, Date.now());
  await giveUp(context, fleetNode, `${instanceType} in ${zone}: ${error.message}`);
  context.metrics.launchFailures.inc({ fleet, pool, provider, reason: error.kind });
}

/** The mark lets the pool order another node. This one stays until it is sure that it left no machine. */
export async function giveUp(context: Context, fleetNode: FleetNode, why: string): Promise<undefined> {
  const message = why.slice(0, 1024);
  await setMarks(context, fleetNode, { launchFailure: message });
  context.events.record(FLEET_NODES, fleetNode, { type: 'Warning', reason: 'LaunchFailed', message });
}

export function noteAccepted({ setAsides, streaks }: Account, fleetNode: FleetNode): void {
  setAsides.worked(orderOf(fleetNode), Date.now());
  streaks.accepted(fleetNode.spec);
}

function orderOf({ spec }: FleetNode): Order {
  const { instanceType, instanceFamily: family, region, zone, capacityType } = spec;
  return { instanceType, family, region, zone, capacityType, template: launchKey(spec.launch) };
}
