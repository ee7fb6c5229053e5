// Promise 4: the replacement, the cordon, evictions, volumes, the machine and the Node, in that order.
import { existsAt, isReady, type Json, type Life, mark, statesBetween, type Violation, wasHarmed } from './evidence.js';
import { LAG_MS, marked, type Study } from './history.js';

/** A machine that was off may have been started again between the operator's last look and its removal. */
const LAST_LOOK_MS = 15_000;

export function* drainBeforeDelete(run: Study): Iterable<Violation> {
  for (const life of run.ours) {
    const { id, nodeName, removedAt: at } = life;
    if (at === undefined || life.lost || isExcepted(run, life, at)) continue;
    for (const fault of undrained(run, life, at))
      yield { at, about: [nodeName, id], what: `the machine of ${nodeName} was removed ${fault}` };
  }
  for (const { at, doneAt, verb, resource, name, ok } of run.byOperator) {
    if (verb !== 'delete') continue;
    if (resource === 'pods') yield { at, about: [name], what: `pod ${name} was deleted, not evicted` };
    if (resource === 'nodes' && ok && run.ours.some((life) => life.nodeName === name && existsAt(life, doneAt)))
      yield { at, about: [name], what: `Node ${name} was deleted before its machine` };
  }
  yield* replacementFirst(run);
}

function isExcepted({ ours, nodes, fleetNodes }: Study, life: Life, at: number): boolean {
  if (statesBetween(life, at - LAST_LOOK_MS, at).some(({ state }) => state === 'stopped')) return true;
  const isCordoned = ({ nodeName }: Life) => nodes.at(nodeName, at)?.spec.unschedulable === true;
  const peers = ours.filter((other) => other !== life && other.group === life.group && existsAt(other, at));
  const isLetGo = ({ id }: Life) =>
    fleetNodes.allAt(at).some((each) => mark(each, 'instance-id') === id && each.metadata.deletionTimestamp);
  // A machine that never joined has no Node to cordon.
  const isReadied = (other: Life) => isCordoned(other) || (!nodes.at(other.nodeName, at) && isLetGo(other));
  const isPreferred = (other: Life) => isReadied(other) && (!isCordoned(life) || (isLetGo(other) && !isLetGo(life)));
  return life.cloudChooses === true && peers.some(isPreferred);
}

function* undrained(run: Study, life: Life, at: number): Iterable<string> {
  const { nodeName } = life;
  const node = run.nodes.at(nodeName, at);
  const tookPods = run.nodes.of(nodeName).some(({ write, object }) => write.doneAt < at && isOpenToPods(object));
  if (node && tookPods && !node.spec.unschedulable) yield 'without a cordon';

  // A kubelet that has failed confirms nothing, so there it is enough that each pod was told to go.
  const hasFailed = wasHarmed(life, at);
  for (const binding of run.writes) {
    if (binding.resource !== 'pods/binding' || binding.request?.target.name !== nodeName) continue;
    if (!binding.ok || binding.doneAt > at || binding.at < life.launchedAt) continue;
    const writes = run.writes.filter(
      ({ resource, name, ok }) => ok && name === binding.name && /^pods\b/.test(resource),
    );
    const exits = writes.filter(({ verb, resource }) => verb === 'delete' || resource === 'pods/eviction');
    const ends = hasFailed ? exits : exits.filter(({ request }) => request?.gracePeriodSeconds === 0);
    // An API server that is killed may not log its last writes, so only a later write proves that the pod was there.
    const wasThere = writes.some((write) => write.at > at) || exits.length === 0;
    if (wasThere && !ends.some((write) => write.at <= at)) yield `from under pod ${binding.name}`;
  }

  const cordon = run.nodes
    .of(nodeName)
    .findLast(
      ({ write, object, before }) => write.at <= at && object?.spec.unschedulable && !before?.spec.unschedulable,
    );
  const isAttached = (time: number) => run.attachments.allAt(time).some(({ spec }) => spec.nodeName === nodeName);
  if (!hasFailed && tookPods && isAttached(at) && isAttached((cordon?.write.at ?? at) - LAG_MS))
    yield 'with a volume attached';
}

const isOpenToPods = (node: Json) =>
  isReady(node) && !node.spec.unschedulable && !node.spec.taints?.some(({ effect }: Json) => effect === 'NoSchedule');

function* replacementFirst(run: Study): Iterable<Violation> {
  for (const { write, object, before } of marked(run, 'drain-since')) {
    const { at, name } = write;
    const { pool } = object.spec;
    const [life] = run.machinesOf(object);
    // A node that someone deleted may go first at a limit.
    if (
      !life ||
      !existsAt(life, at) ||
      wasHarmed(life, at) ||
      !mark(before, 'joined-at') ||
      before.metadata.deletionTimestamp
    )
      continue;

    const least = ({ metadata, spec }: Json) =>
      metadata.deletionTimestamp ? 0 : (spec.replicas ?? spec.autoscaling.min) - (spec.disruption?.maxUnavailable ?? 0);
    const needed = Math.min(...run.pools.inForce(pool, at, at).map(least));
    // The write that labels a Node can take effect and still be logged as timed out, so the cloud says whose it is.
    const peers = new Set(run.ours.filter((other) => other.pool === pool).map(({ nodeName }) => nodeName));
    const othersAt = (time: number) =>
      run.nodes
        .allAt(time)
        .filter(({ metadata }) => peers.has(metadata.name) && metadata.name !== life.nodeName)
        .filter(({ metadata }) =>
          run.nodes.of(metadata.name).some((version) => version.write.at <= time && isReady(version.object)),
        )
        .filter(({ metadata, spec }) => !spec.unschedulable || isWantedBack(run, metadata.name, time)).length;
    const others = Math.max(othersAt(at), othersAt(at - LAG_MS));
    if (others < needed)
      yield {
        at,
        about: [pool],
        what: `${name} began to drain with ${others} other nodes in ${pool}, which needs ${needed}`,
      };
  }
}

/** Its drain was called off, and the cordon is about to go. */
function isWantedBack({ fleetNodes }: Study, nodeName: string, at: number): boolean {
  return fleetNodes
    .allAt(at)
    .some((each) => each.status?.kubernetesStatus?.id === nodeName && !mark(each, 'drain-since'));
}
