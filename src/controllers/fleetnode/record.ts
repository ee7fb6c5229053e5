// Derives a node's status, and stores it together with the marks that must outlive a restore.
import type { FleetNode } from '../../crds/fleetnode.js';
import type { Phase } from '../../crds/status.js';
import { writeStatus } from '../../kube/status-writer.js';
import { SECOND, timestamp } from '../../model/duration.js';
import { isReady, readyStatus } from '../../model/kubernetes.js';
import { acceptanceMarks, type MarkChanges, markOf } from '../../model/marks.js';
import { phaseOf } from '../../planning/conditions.js';
import { derivePhase } from '../../planning/node-phase.js';
import { pendingStartupTaint } from '../../planning/node-shape.js';
import { type Context, type RecheckAt, setMarks } from '../../state/controller.js';
import { FLEET_NODES } from '../../state/resources.js';
import type { Progress } from './progress.js';
import { type Findings, fleetNodeStatus } from './status.js';

/** A step of a launch that is over sooner than this is not written, which spares the API server in a large scale-up. */
const PASSING_MS = 750;

type Observed = Omit<Findings, 'phase'> & { fleetNode: FleetNode; progress: Progress };

export async function record(context: Context, observed: Observed): Promise<RecheckAt> {
  const { client, cluster, metrics } = context;
  const { fleetNode, progress, machine, problem, drain } = observed;
  const now = Date.now();
  if (machine.seen === 'pending' && !problem && !drain) return undefined;

  const phase = phaseNow(context, observed, now);
  const marks = newMarks(observed, phase, now);
  if (progress.phase?.value !== phase) progress.phase = { value: phase, since: now };
  const launching = !(markOf(fleetNode, 'joinedAt') ?? marks.joinedAt ?? problem ?? drain);
  if (launching && now < progress.phase.since + PASSING_MS) return progress.phase.since + PASSING_MS;

  const marked = Object.keys(marks).length > 0 ? await setMarks(context, fleetNode, marks) : fleetNode;
  await writeStatus(
    client,
    FLEET_NODES,
    cluster.fleetNodes,
    marked,
    fleetNodeStatus(marked, { ...observed, phase }, now),
  );
  if (marks.joinedAt) {
    metrics.timeToReady.observe(
      { provider: fleetNode.spec.provider },
      (now - Date.parse(fleetNode.metadata.creationTimestamp)) / SECOND,
    );
  }
  return undefined;
}

function phaseNow({ cluster, settings }: Context, observed: Observed, now: number): Phase {
  const { fleetNode, progress, machine, node } = observed;
  // A machine that we removed ourselves has not gone missing.
  if (machine.seen === 'pending' || progress.terminatedAt !== undefined) return phaseOf(fleetNode);
  const blind = now >= (cluster.nodes.failingSince ?? Infinity) + settings.unknownGrace;
  const registered = isReady(node) ? 'ready' : 'not-ready';
  return derivePhase({
    cloud: machine.seen === 'instance' ? machine.instance.state : machine.seen,
    kubernetes: blind ? 'unreadable' : node ? registered : 'absent',
    everRan: everRan(observed),
  });
}

/** A Node that has fallen silent shows that its machine ran, even if no read ever caught it running. */
function everRan({ fleetNode, machine, node }: Observed): boolean {
  const running = machine.seen === 'instance' && machine.instance.state === 'running';
  return markOf(fleetNode, 'ranAt') !== undefined || running || readyStatus(node) === 'Unknown';
}

/** Until a machine has run, its name finds it; so its id can wait and share a write. */
function newMarks(observed: Observed, phase: Phase, now: number): MarkChanges {
  const { fleetNode, machine, node } = observed;
  if (machine.seen !== 'instance') return {};
  const accepted = acceptanceMarks(fleetNode, machine.instance);
  if (!everRan(observed)) return accepted;
  const joined = phase === 'READY' && node && !pendingStartupTaint(node, fleetNode.spec.launch?.template.startupTaints);
  return {
    ...accepted,
    ...(!markOf(fleetNode, 'instanceId') && { instanceId: machine.instance.id }),
    ...(!markOf(fleetNode, 'ranAt') && { ranAt: timestamp(now) }),
    ...(joined && !markOf(fleetNode, 'joinedAt') && { joinedAt: timestamp(now) }),
    // A group can fill a slot after it has reported that it cannot.
    ...(joined && markOf(fleetNode, 'launchFailure') && { launchFailure: null }),
  };
}
