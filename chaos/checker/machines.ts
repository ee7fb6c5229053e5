// Promises 1, 2 and 3: which machines exist, whose they are, and what is believed of them.
import {
  existsAt,
  hasRole,
  isReady,
  type Json,
  mark,
  POOL_LABEL,
  statesBetween,
  type Violation,
  wasHarmed,
} from './evidence.js';
import { LAG_MS, marked, type Study } from './history.js';

const REPAIRS = ['Missing', 'Stopped', 'NotReady'];

export function* noLeakNoDuplicate({ ours, fleetNodes, machinesOf }: Study): Iterable<Violation> {
  for (const life of ours) {
    const { id, nodeName, launchedAt: at } = life;
    const twin = ours.find((other) => other !== life && other.nodeName === nodeName && existsAt(other, at));
    if (twin) yield { at, about: [nodeName], what: `${nodeName} has two machines, ${twin.id} and ${id}` };
  }
  for (const { write, object, before } of fleetNodes.all()) {
    if (object || !before || !write.operator) continue;
    for (const { id, removedAt = Infinity } of machinesOf(before).filter(({ launchedAt }) => launchedAt < write.at)) {
      if (removedAt <= write.doneAt) continue;
      yield {
        at: write.at,
        about: [write.name, id],
        what: `FleetNode ${write.name} was let go while its machine ${id} existed`,
      };
    }
  }
}

export function* onlyOurs(run: Study): Iterable<Violation> {
  for (const { id, nodeName, states, removedAt } of run.lives.filter(({ foreign }) => foreign)) {
    const touchedAt = removedAt ?? states.find(({ state }) => state === 'stopped')?.at;
    if (touchedAt)
      yield { at: touchedAt, about: [id], what: `someone else's machine ${nodeName} (${id}) was taken down` };
    const claim = run.fleetNodes.all().find(({ object }) => mark(object, 'instance-id') === id)?.write;
    if (claim)
      yield {
        at: claim.at,
        about: [id, claim.name],
        what: `someone else's machine ${id} was adopted as ${claim.name}`,
      };
  }
  for (const { at, group } of run.foreignGroupWrites)
    yield { at, about: [group], what: `someone else's group ${group} was changed` };

  const ourNodes = new Set(run.ours.map(({ nodeName }) => nodeName));
  for (const { at, verb, resource, name } of run.byOperator) {
    if (/^nodes\b/.test(resource) && !ourNodes.has(name))
      yield { at, about: [name], what: `${verb} of someone else's Node ${name}` };
  }
  for (const { pool, id, launchedAt: at } of run.ours) {
    if (hasRole(pool, 'steady') && at > run.stormAt)
      yield { at, about: [pool], what: `machine ${id} was bought for ${pool}, whose machines all still ran` };
  }
}

export function* noDestructionOnDoubt(run: Study): Iterable<Violation> {
  for (const { write, object, before } of run.fleetNodes.all()) {
    const phase = object?.status?.phase;
    if (!write.operator || phase === before?.status?.phase) continue;
    const { at, doneAt, name } = write;
    for (const life of object ? run.machinesOf(object) : []) {
      const isFalse =
        (phase === 'MISSING' && existsAt(life, doneAt)) ||
        (phase === 'STOPPED' && !life.lost && !statesBetween(life, 0, doneAt).some(({ state }) => state === 'stopped'));
      if (isFalse)
        yield { at, about: [name, life.id], what: `${name} was called ${phase}, which its machine ${life.id} was not` };
    }
  }

  for (const { write, object } of marked(run, 'drain-since')) {
    const { at, name } = write;
    const cause = mark(object, 'retiring') ?? '';
    if (!REPAIRS.includes(cause)) continue;
    if (run.machinesOf(object).some((life) => existsAt(life, at) && !wasHarmed(life, at)))
      yield { at, about: [name], what: `${name} was retired as ${cause}, and nothing had happened to its machine` };
    if ([at, at - LAG_MS].every((time) => isBlackedOut(run, object.spec.pool, time)))
      yield { at, about: [object.spec.pool], what: `${name} was repaired while every node of its pool was down` };
  }

  for (const { pool, id, nodeName, launchedAt, removedAt: at } of run.ours) {
    const mustStay = hasRole(pool, 'steady') || (hasRole(pool, 'bad-rollout') && launchedAt < run.stormAt);
    if (mustStay && at !== undefined && at > run.stormAt && at < (run.teardownAt ?? Infinity))
      yield { at, about: [nodeName, id], what: `${nodeName} was removed for no reason` };
  }
}

function isBlackedOut({ nodes, fleetNodes }: Study, pool: string, at: number): boolean {
  const isMember = (each: Json) => each.metadata.labels?.[POOL_LABEL] === pool;
  const joined = fleetNodes
    .allAt(at)
    .filter((each) => isMember(each) && mark(each, 'joined-at') && !each.metadata.deletionTimestamp);
  return joined.length > 1 && !nodes.allAt(at).filter(isMember).some(isReady);
}
