// Finds every pod a place: on a node that exists, on one that is booting or leaving, or else on one that is bought.
import { byRanks, groupBy } from '../../model/collections.js';
import { MINUTE, SECOND } from '../../model/duration.js';
import { isReady } from '../../model/kubernetes.js';
import { plural } from '../../model/problem.js';
import { CORDON } from '../drain.js';
import { isSaving } from '../pool/types.js';
import { fullness, holdsUnplannable, type Host, room, suits, workloadOf } from '../scheduling/host.js';
import { seatTightly } from '../scheduling/seating.js';
import { addDemand, type Demand, type Shape } from '../scheduling/shape.js';
import type { Work } from '../work.js';
import { barePod, doNotDisrupt, needsEviction, podName } from '../workloads.js';
import { batchOf, LEAST_BURST } from './batch.js';
import { whyUnhelped } from './explain.js';
import { REFUSAL_MS } from './futility.js';
import { podsIn, Purchase } from './purchase.js';
import type { Round } from './round.js';
import { isAboutToEnd, isExpendable, isLeaving, isUnschedulable, type Member } from './survey.js';

/** Stock and limits come back without a change in the cluster. */
const RETRY_UNHELPED_MS = 15 * SECOND;
/** A drain that only saves money is given up after this long, so that it does not hold the pool's budget. */
const SAVING_DRAIN_MS = 15 * MINUTE;
const SPARE_TRIES = 10;

export function* scaleUp(round: Round): Work<void> {
  const { pending, members } = round.survey;
  const leaving = members.filter(({ machine }) => isLeaving(machine));
  const recallable = yield* recheckSavings(round, leaving);
  const demand: Demand = new Map([...pending].map(([shape, pods]) => [shape, pods.length]));
  for (const member of leaving) if (!round.expecting.has(member.host)) displace(round, member, demand);
  for (const [shape, pods] of pending) {
    if (!shape.problem) continue;
    demand.delete(shape);
    round.notices.push({ pods, reason: 'NoNodeLaunched', message: `No new node would help: ${shape.problem}` });
  }

  const { hosts, beingBound } = yield* seatWithoutBuying(round, demand);
  for (const member of recallable) if (demand.size > 0) yield* recallFor(round, member, demand);
  holdFutile(round, demand);
  const waitUntil = round.memory.topUps.waitUntil(podsIn(demand), beingBound, round.survey.now);
  round.recheck(waitUntil);
  if (demand.size > 0 && waitUntil === undefined) yield* buy(round, demand, hosts);
  yield* keepSpares(round);
}

/** Takes back the drains that were to save money and no longer can. Returns the others, which pods may yet need back. */
function* recheckSavings(round: Round, leaving: readonly Member[]): Work<Member[]> {
  const { simulation, hosts, now } = round.survey;
  const recallable: Member[] = [];
  for (const member of leaving) {
    const { machine, host, pool, pods } = member;
    if (!pool || !isSaving(machine.retiring) || machine.deleted || !machine.node) continue;
    const giveUpAt = (machine.drainingSince ?? now) + SAVING_DRAIN_MS;
    const mayEvict = machine.retiring === 'Repacked' && pool.policy.aggressive && now < giveUpAt;
    const inUse = pods.some((pod) => needsEviction(pod) && !pod.metadata.deletionTimestamp);
    const held = doNotDisrupt(machine.node, pods) ?? barePod(pods) ?? holdsUnplannable(host);
    round.memory.calm.noteRemoval(pool, workloadOf(host).keys(), now);
    round.recheck(giveUpAt);

    const undo = simulation.checkpoint();
    const homeless = round.evacuate(host);
    yield* seatTightly(simulation, homeless, hosts);
    undo();
    if (held || (inUse && (!mayEvict || homeless.size > 0))) recall(round, member, [...workloadOf(host).keys()]);
    else recallable.push(member);
  }
  return recallable;
}

/** A cordon shows as a taint too. */
function reopen({ survey }: Round, { host, machine }: Member): void {
  host.taints = host.taints.filter(({ key }) => key !== CORDON.key);
  survey.simulation.setOpen(host, isReady(machine.node));
}

function recall(round: Round, member: Member, shapes: readonly Shape[]): void {
  const { machine, host, pool } = member;
  if (!pool) return;
  reopen(round, member);
  round.expecting.add(host);
  round.recommendationFor(pool).recalls.add(machine.name);
  round.memory.calm.noteGrowth(pool, shapes, round.survey.now);
}

function* recallFor(round: Round, member: Member, demand: Demand): Work<void> {
  const { simulation } = round.survey;
  const { host } = member;
  const undo = simulation.checkpoint();
  reopen(round, member);
  const before = podsIn(demand);
  yield* seatTightly(simulation, demand, [host]);
  if (podsIn(demand) < before) recall(round, member, [...workloadOf(host).keys()]);
  else undo();
}

/** The pods of a node that is on its way out need a place as much as pending ones, if something will bring them back. */
function displace({ survey }: Round, { host, pods }: Member, demand: Demand): void {
  for (const pod of pods) {
    if (!needsEviction(pod) || isExpendable(pod) || isAboutToEnd(pod, survey.now)) continue;
    const shape = survey.shapeOf(pod);
    survey.simulation.put(shape, host, -1);
    if (pod.metadata.ownerReferences.length > 0 && !pod.metadata.deletionTimestamp && !shape.problem)
      addDemand(demand, shape, 1);
  }
}

/** Returns the hosts that pods may still be seated on once others have new nodes, and how many have a Ready one. */
function* seatWithoutBuying(round: Round, demand: Demand): Work<{ hosts: Host[]; beingBound: number }> {
  const { simulation, members, hosts, pending, now } = round.survey;
  const { futility } = round.memory;
  if (demand.size === 0) return { hosts, beingBound: 0 };
  const before = new Map(hosts.map((host) => [host, new Map(host.pods)]));
  const isNew = ({ starting, machine }: Member) => starting || now < (machine.joinedAt ?? now) + REFUSAL_MS;
  const refused: Demand = new Map([...demand].filter(([shape]) => futility.isRefused(shape, now)));
  for (const shape of refused.keys()) demand.delete(shape);

  yield* seatAsBought(round, demand);
  yield* seatTightly(simulation, demand, hosts);
  const newHosts = members.filter(isNew).map(({ host }) => host);
  yield* seatTightly(simulation, refused, newHosts);
  for (const [shape, count] of refused) demand.set(shape, count);

  const memberOf = new Map(members.map((member) => [member.host, member]));
  const onReadyNodes = new Set<Shape>();
  let beingBound = 0;
  for (const [host, had] of before) {
    const { starting, real = host, strangeTaint, until } = memberOf.get(host) ?? {};
    for (const [shape, count] of host.pods) {
      if (count <= (had.get(shape) ?? 0)) continue;
      round.expecting.add(host);
      round.recheck(until);
      if (!starting && suits(real, shape)) onReadyNodes.add(shape);
      if (!starting && pending.has(shape)) beingBound += count - (had.get(shape) ?? 0);
      if (!strangeTaint) continue;
      const message = `Waiting for ${host.name}, which has the taint ${strangeTaint.key}; if that passes by itself, list it in startupTaints`;
      round.notices.push({ pods: pending.get(shape) ?? [], reason: 'UnexpectedTaint', message });
    }
    yield;
  }
  for (const [shape, pods] of pending) {
    const turnedDown = onReadyNodes.has(shape) && pods.some(isUnschedulable);
    futility.noteSeated(shape, turnedDown, now);
    if (turnedDown) round.recheck(now + RETRY_UNHELPED_MS);
  }
  return { hosts: refused.size > 0 ? newHosts : hosts, beingBound };
}

/** A first-fit could not find the packer's plan again, and would buy twice for the pods that it left over. */
function* seatAsBought({ survey: { simulation, members } }: Round, demand: Demand): Work<void> {
  const shapes = new Map([...demand.keys()].map((shape) => [shape.id, shape]));
  let seats = members
    .filter(({ until }) => until !== undefined)
    .flatMap(({ host, machine }) =>
      Object.entries(machine.boughtFor).flatMap(([id, count]) => {
        const shape = shapes.get(id);
        return shape ? [{ host, shape, count }] : [];
      }),
    );
  for (let moving = true; moving;) {
    moving = false;
    const wanted = ({ host, shape, count }: (typeof seats)[number]) =>
      Math.min(count - (host.pods.get(shape) ?? 0), demand.get(shape) ?? 0);
    seats = seats.filter((seat) => wanted(seat) > 0 && room(seat.host, seat.shape) > 0);
    for (const seat of seats) {
      const seated = simulation.seat(seat.shape, seat.host, wanted(seat));
      addDemand(demand, seat.shape, -seated);
      moving ||= seated > 0;
      yield;
    }
  }
}

function holdFutile(round: Round, demand: Demand): void {
  for (const shape of demand.keys()) {
    const pods = round.survey.pending.get(shape) ?? [];
    const hold = round.memory.futility.holdOn(shape, pods, round.survey);
    if (!hold) continue;
    demand.delete(shape);
    round.notices.push({ pods, ...hold.problem });
    round.recheck(hold.until);
  }
}

function* buy(round: Round, demand: Demand, hosts: readonly Host[]): Work<void> {
  const { simulation, pending, now } = round.survey;
  const shop = yield* round.shop();
  // A pool whose cloud is still being read may be the one that these pods belong in.
  const reading = round.pools.filter(({ closed }) => closed?.transient).map(({ policy }) => policy.weight);
  const offers = shop.offers.filter(({ pool }) => reading.every((weight) => pool.policy.weight >= weight));
  const purchase = new Purchase(simulation, shop);
  const wanted = new Map(demand);
  yield* purchase.cover(demand, offers, hosts);
  const { length } = purchase.bought;
  const together = length > 1 && wanted.size > 1 && podsIn(wanted) - podsIn(demand) >= LEAST_BURST;

  for (const [index, bought] of purchase.bought.entries()) {
    const pods = workloadOf(bought.host);
    const [example] = [...pods.keys()].flatMap((shape) => pending.get(shape)?.[0] ?? []);
    const detail = `for ${plural(podsIn(pods), 'pod')} ${example ? `such as ${podName(example)}` : 'of a node that is leaving'}`;
    round.order(bought, { reason: 'PendingPods', detail, batch: together ? batchOf(index, length, now) : undefined });
    round.memory.calm.noteGrowth(bought.offer.pool, [...pods.keys()], now);
    yield;
  }
  if (demand.size > 0) round.recheck(now + (reading.length > 0 ? SECOND : RETRY_UNHELPED_MS));
  for (const [shape, count] of reading.length > 0 ? [] : demand) {
    const message = `No pool can launch a node for this pod: ${whyUnhelped(shape, round.pools, shop, simulation)}`;
    round.notices.push({ pods: pending.get(shape)?.slice(-count) ?? [], reason: 'NoNodeLaunched', message });
    yield;
  }
}

/** The scheduler puts new pods on the emptiest node, so a node is spare if the pool's other nodes could take its pods. */
function* keepSpares(round: Round): Work<void> {
  const { simulation, members, now } = round.survey;
  const open = members.filter(({ host }) => host.open);
  const byPool = groupBy(open, ({ pool }) => pool);
  for (const pool of round.pools.filter(({ policy, frozen }) => policy.spareNodes > 0 && !frozen)) {
    const own = (byPool.get(pool) ?? []).sort(
      byRanks(
        ({ host }) => workloadOf(host).size > 0 && fullness(host),
        ({ machine }) => machine.price,
        ({ machine }) => machine.name,
      ),
    );
    const hosts = own.map(({ host }) => host);
    let short = pool.policy.spareNodes;
    for (const member of own.slice(0, short + SPARE_TRIES)) {
      if (short === 0 || !(yield* round.vacate(member.host, hosts))) continue;
      round.spares.add(member);
      short -= 1;
    }
    for (; short > 0; short--) {
      const shop = yield* round.shop();
      const offer = shop.choose(pool, ({ unusual }) => unusual.length === 0);
      if (!offer) break;
      round.order(new Purchase(simulation, shop).open(offer), { reason: 'Spare', detail: 'as a spare node' });
    }
    if (short > 0) round.recheck(now + RETRY_UNHELPED_MS);
  }
}
