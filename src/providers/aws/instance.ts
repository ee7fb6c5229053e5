import type { Instance, InstanceState } from '../../model/instance.js';
import { TAGS } from '../../model/tags.js';
import { cloudText } from '../call.js';
import { launchFailure } from './errors.js';
import type { Ec2Instance } from './wire.js';

/** Marks an instance whose Node takes its private DNS name. */
export const NODE_NAME_TAG = 'nodefleet-node-name';

const STATES = new Map<string, InstanceState>([
  ['pending', 'pending'],
  ['running', 'running'],
  ['stopping', 'stopped'],
  ['stopped', 'stopped'],
  ['shutting-down', 'deleting'],
  ['terminated', 'deleting'],
]);

/** Such instances stay listed for about an hour. */
export const isTerminated = ({ State }: Ec2Instance) => State.Name === 'terminated';
export const isEnding = ({ State }: Ec2Instance) => STATES.get(State.Name) === 'deleting';

export function toInstance(region: string, found: Ec2Instance): Instance {
  const { InstanceId: id, Placement, State, StateReason, PrivateDnsName } = found;
  const tags = Object.fromEntries(found.Tags.map(({ Key, Value }) => [Key, Value]));
  // A spot instance that is being taken back will never serve again, so its node need not wait to be replaced.
  const reclaimed = isEnding(found) && StateReason?.Code === 'Server.SpotInstanceTermination';
  const state = reclaimed ? 'stopped' : (STATES.get(State.Name) ?? 'unknown');
  const reason = state === 'pending' || state === 'running' ? undefined : StateReason?.Message;
  return {
    provider: 'aws',
    instanceType: found.InstanceType,
    region,
    zone: Placement.AvailabilityZone,
    capacityType: found.InstanceLifecycle === 'spot' ? 'spot' : 'on-demand',
    id,
    name: tags[TAGS.node] ?? tags.Name ?? id,
    ...(NODE_NAME_TAG in tags && PrivateDnsName && { nodeName: PrivateDnsName }),
    providerID: `aws:///${Placement.AvailabilityZone}/${id}`,
    resourceName: `arn:aws:ec2:${region}:${found.OwnerId}:instance/${id}`,
    state,
    cloudState: State.Name,
    ...(reason && { message: cloudText(reason, []) }),
    tags,
    createdAt: found.LaunchTime,
  };
}

export function toFailedLaunch(region: string, found: Ec2Instance): Instance {
  const failure = launchFailure(found.StateReason);
  return { ...toInstance(region, found), state: 'failed', message: failure.message, failure };
}
