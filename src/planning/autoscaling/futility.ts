// Notices when the model is wrong about a pod, so that it neither waits for ever nor is bought for again and again.
import { byRanks } from '../../model/collections.js';
import { MINUTE, SECOND, timestamp, toTheSecond } from '../../model/duration.js';
import type { Pod } from '../../model/kubernetes.js';
import { plural, type Problem } from '../../model/problem.js';
import { reachesVolumes, room, workloadOf } from '../scheduling/host.js';
import type { Shape } from '../scheduling/shape.js';
import { hasWantedLabels, repellingTaint } from '../selectors.js';
import type { Member, Survey } from './survey.js';

/** How long the scheduler may leave a pod pending that the model has a ready node for. */
export const REFUSAL_MS = MINUTE;
/** A scheduler that is still binding other pods may not have got to it yet. */
const BUSY = { withinMs: 10 * SECOND, refusalMs: 5 * MINUTE };
const ROUNDS_BEFORE_STOPPING = 3;

interface Case {
  running: number;
  seatedSince?: number;
  refused: boolean;
  rounds: number;
  /** Nodes created before this belong to a round that has been counted. */
  countedUntil: number;
  hold?: { problem: Problem; until: number };
}

export class Futility {
  readonly #cases = new Map<string, Case>();
  #edition = '';
  #lastBindingAt = 0;

  noteBinding(now: number): void {
    this.#lastBindingAt = now;
  }

  /** A shape starts afresh when one of its pods is bound, when none is pending, and when a pool or Fleet is edited. */
  update({ pending, running, now }: Survey, edition: string): void {
    const edited = this.#edition !== '' && edition !== this.#edition;
    this.#edition = edition;
    const before = new Map(this.#cases);
    this.#cases.clear();
    for (const shape of pending.keys()) {
      const known = before.get(shape.id);
      const count = running.get(shape) ?? 0;
      const stands = known && !edited && count <= known.running;
      const fresh = { refused: false, rounds: 0, countedUntil: known ? toTheSecond(now) : 0 };
      this.#cases.set(shape.id, { ...(stands ? known : fresh), running: count });
    }
  }

  /** The scheduler will not use the nodes that the model would, so only a new one is worth a try. */
  isRefused({ id }: Shape, now: number): boolean {
    const known = this.#cases.get(id);
    if (!known) return false;
    const patience = now < this.#lastBindingAt + BUSY.withinMs ? BUSY.refusalMs : REFUSAL_MS;
    return (known.refused ||= now >= (known.seatedSince ?? now) + patience);
  }

  /** Says whether the model has a ready node for pods of the shape that the scheduler has turned down. */
  noteSeated({ id }: Shape, seated: boolean, now: number): void {
    const known = this.#cases.get(id);
    if (known) known.seatedSince = seated ? (known.seatedSince ?? now) : undefined;
  }

  /** Why nothing more is bought for pods that still have no place. */
  holdOn(shape: Shape, pods: readonly Pod[], { members, now }: Survey): Case['hold'] {
    const known = this.#cases.get(shape.id);
    if (!known) return undefined;
    const useless = members.filter((member) => member.machine.boughtFor[shape.id] && wasUseless(member, shape));
    const waitingSince = useless.length > 0 ? oldest(pods) : now;
    for (const member of useless.sort(byRanks(({ machine }) => machine.createdAt))) {
      const { createdAt, joinedAt = now, joinTimeoutMs } = member.machine;
      if (createdAt < Math.max(waitingSince, known.countedUntil)) continue;
      known.rounds += 1;
      known.countedUntil = Math.max(joinedAt, createdAt + 1);
      known.hold = holdAfter(known.rounds, whyUseless(member, shape), now + joinTimeoutMs / 10);
    }
    return known.hold && now < known.hold.until ? known.hold : undefined;
  }
}

const oldest = (pods: readonly Pod[]) =>
  pods.reduce((first, { metadata }) => Math.min(first, Date.parse(metadata.creationTimestamp)), Infinity);

/** A node whose room went to other pods was needed all the same. */
function wasUseless({ host, starting, machine }: Member, shape: Shape): boolean {
  if (starting || machine.joinedAt === undefined || host.pods.has(shape)) return false;
  return workloadOf(host).size === 0 || room(host, shape) > 0;
}

function whyUseless({ host }: Member, shape: Shape): string {
  const taint = repellingTaint(host, shape);
  if (taint) return `${host.name} has the taint ${taint.key}`;
  if (!hasWantedLabels(host, shape)) return `${host.name} lacks a label that the pod selects`;
  if (!reachesVolumes(host, shape)) return `${host.name} lacks a label that the pod's volume needs`;
  if (room(host, shape) === 0) return `${host.name} has less allocatable than the pod requests`;
  return `the scheduler does not bind it to ${host.name}`;
}

function holdAfter(rounds: number, why: string, retryAt: number): Case['hold'] {
  if (rounds === 1) return undefined;
  const failed = `${plural(rounds, 'round')} of launches did not help this pod (${why})`;
  if (rounds < ROUNDS_BEFORE_STOPPING) {
    const message = `${failed}; the next is at ${timestamp(retryAt)}`;
    return { problem: { reason: 'LaunchBackOff', message }, until: retryAt };
  }
  const message = `${failed}, so they have stopped; any edit to an autoscaled pool or its Fleet tries again`;
  return { problem: { reason: 'LaunchesStopped', message }, until: Infinity };
}
