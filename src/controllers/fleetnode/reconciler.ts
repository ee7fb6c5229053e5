import type { FleetNode } from '../../crds/fleetnode.js';
import { FINALIZER } from '../../crds/names.js';
import { addFinalizer, deleteObject, removeFinalizer } from '../../kube/metadata.js';
import { MINUTE, SECOND } from '../../model/duration.js';
import { isReady, type Node } from '../../model/kubernetes.js';
import { markOf } from '../../model/marks.js';
import type { Problem } from '../../model/problem.js';
import { ProviderError } from '../../model/provider-error.js';
import type { Access } from '../../state/clouds.js';
import { isLeaving } from '../../state/cluster.js';
import { type Context, type RecheckAt, reportRefusal } from '../../state/controller.js';
import { accessFor } from '../../state/fleet-view.js';
import { inspectNode } from '../../state/node-load.js';
import { pausedBy } from '../../state/pool-view.js';
import { FLEET_NODES, NODES } from '../../state/resources.js';
import { type Drain, drain, isDead, settle } from './drain.js';
import { JoinTokens } from './join-tokens.js';
import { failLaunch, launch } from './launch.js';
import { type Machine, observeMachine, refOf } from './machine.js';
import { awaitMember, removeMember } from './member.js';
import { awaitsBatch, shapeNode } from './node.js';
import type { Progress } from './progress.js';
import { record } from './record.js';
import { removeMachine } from './removal.js';

/** Looking at a node keeps its account open, even when no Fleet names that any more. */
const RESYNC_MS = 5 * MINUTE;

interface Pass {
  fleetNode: FleetNode;
  progress: Progress;
  access: Access;
  machine: Machine;
  node: Node | undefined;
}

interface Outcome {
  problem?: Problem;
  drain?: Drain;
  recheckAt?: number;
  released?: boolean;
}

export class FleetNodeReconciler {
  readonly #context: Context;
  readonly #tokens: JoinTokens;
  readonly #progress = new Map<string, Progress>();
  /** FleetNodes whose Node will not have their name, by the provider id or the name that it will have. */
  readonly #awaited = new Map<string, string>();

  constructor(context: Context) {
    this.#context = context;
    this.#tokens = new JoinTokens(context);
  }

  awaitedBy({ metadata, spec }: Node): string | undefined {
    return this.#awaited.get(spec.providerID ?? '') ?? this.#awaited.get(metadata.name);
  }

  isNew(name: string): boolean {
    return !this.#progress.has(name);
  }

  async reconcile(name: string): Promise<RecheckAt | RecheckAt[]> {
    const { client, cluster } = this.#context;
    const stored = cluster.fleetNodes.get(name);
    const released = stored?.metadata.deletionTimestamp && !stored.metadata.finalizers?.includes(FINALIZER);
    if (!stored || released) return this.#forget(name);
    if (stored.metadata.deletionTimestamp && markOf(stored, 'orphan')) return this.#orphan(stored);
    const fleetNode = await addFinalizer(client, FLEET_NODES, cluster.fleetNodes, stored, FINALIZER);

    const pass = await this.#observe(fleetNode);
    const mayAct = !cluster.stale && !pausedBy(this.#context, fleetNode.spec);
    const report = (problem: Problem) => record(this.#context, { ...pass, problem, drain: undefined });
    const outcome = mayAct ? await this.#act(pass).catch((error) => reportRefusal(error, fleetNode, report)) : {};
    if (outcome.released) return undefined;

    this.#watch(pass);
    const recordAt = await record(this.#context, { ...pass, problem: outcome.problem, drain: outcome.drain });
    const now = Date.now();
    if (outcome.recheckAt !== undefined && outcome.recheckAt <= now) return now;
    const unsure = cluster.stale || pass.machine.seen === 'pending' ? now + SECOND : undefined;
    const unread = pass.machine.seen === 'unreadable' ? now + 30 * SECOND : undefined;
    const shown = pass.machine.seen === 'unseen' ? pass.progress.hiddenUntil : undefined;
    return [outcome.recheckAt, recordAt, unsure, unread, shown, now + RESYNC_MS];
  }

  async #observe(fleetNode: FleetNode): Promise<Pass> {
    const progress = this.#progressOf(fleetNode);
    const access = accessFor(this.#context, fleetNode.spec);
    const machine = await observeMachine(this.#context, fleetNode, progress, access);
    const node = this.#context.cluster.nodeOf(fleetNode.metadata.name, instanceOf(machine));
    return { fleetNode, progress, access, machine, node };
  }

  async #act(pass: Pass): Promise<Outcome> {
    const { fleetNode } = pass;
    const held = pass.node && awaitsBatch(this.#context, fleetNode, pass.node, pass.progress);
    if (pass.node) {
      pass.node = await shapeNode(this.#context, fleetNode, pass.node, instanceOf(pass.machine), held);
      await this.#revokeToken(pass);
    }
    if (markOf(fleetNode, 'drainSince')) return this.#retire(pass);
    if (isLeaving(fleetNode)) return { problem: this.#awaitingPermission(fleetNode) };
    const outcome = markOf(fleetNode, 'ranAt') || markOf(fleetNode, 'launchFailure') ? {} : await this.#launch(pass);
    return held ? { ...outcome, recheckAt: Date.now() + SECOND } : outcome;
  }

  async #launch(pass: Pass): Promise<Outcome> {
    const { fleetNode, progress, access, machine, node } = pass;
    const { cloud, account, problem } = access;
    if (!cloud || !account) return { problem };
    const awaited =
      account.groups && (await awaitMember({ ...pass, context: this.#context, account, groups: account.groups }));
    if (node || awaited) return { problem: awaited ?? problem };
    const instance = instanceOf(machine);
    if (machine.seen === 'gone' || instance?.state === 'failed') {
      const vanished = new ProviderError('the machine vanished before it ever ran', { kind: 'unavailable' });
      await failLaunch(this.#context, fleetNode, account, instance?.failure ?? vanished);
      return {};
    }
    if (machine.seen !== 'unseen' || !fleetNode.spec.launch || refOf(fleetNode, progress).id !== undefined) return {};
    if (problem || cloud.groups) return { problem };

    if (Date.now() >= (progress.retry?.at ?? 0)) {
      progress.retry = await launch({
        context: this.#context,
        tokens: this.#tokens,
        fleetNode,
        progress,
        cloud,
        account,
      });
    }
    return { problem: progress.retry?.problem, recheckAt: progress.retry?.at };
  }

  async #retire(pass: Pass): Promise<Outcome> {
    const { fleetNode, progress, access, machine, node } = pass;
    const { account } = access;
    const { client, cluster } = this.#context;
    const empty = !node || isDead(machine, node) || progress.terminatedAt !== undefined;
    const drained: Drain = empty
      ? { done: true }
      : ((await settle(this.#context, fleetNode, node, progress)) ??
        (await drain(this.#context, fleetNode, node, cluster.pods.byIndex('node', node.metadata.name))));
    if (!drained.done) account?.groups?.notes.undrained(fleetNode.metadata.name);
    if (!drained.done) return { drain: drained, recheckAt: drained.recheckAt };
    // Until the pool deletes the FleetNode, it can still take the permission back.
    if (!fleetNode.metadata.deletionTimestamp) return { drain: drained };

    const removal = account?.groups
      ? await removeMember({ ...pass, context: this.#context, account, groups: account.groups })
      : await removeMachine(this.#context, fleetNode, progress, access, node);
    if (!removal.gone) return { drain: drained, problem: removal.waiting, recheckAt: removal.recheckAt };
    if (node) await deleteObject(client, NODES, cluster.nodes, node);
    await this.#revokeToken(pass);
    await removeFinalizer(client, FLEET_NODES, cluster.fleetNodes, fleetNode, FINALIZER);
    return { released: true };
  }

  /** A managed group joins its machines with no token of ours. */
  async #revokeToken({ fleetNode, progress, access }: Pass): Promise<void> {
    if (markOf(fleetNode, 'joinedAt') || markOf(fleetNode, 'group') || access.cloud?.groups) return;
    await this.#tokens.revoke(fleetNode.metadata.name, progress);
  }

  #awaitingPermission(fleetNode: FleetNode): Problem {
    const { barrier, doNotDisrupt, budget } = inspectNode(this.#context, fleetNode);
    const message = `waiting for a replacement and for the disruption budget of pool ${fleetNode.spec.pool}`;
    return barrier ?? doNotDisrupt ?? budget ?? { reason: 'WaitingForBudget', message };
  }

  /** Needs no cloud call, so it is the way out when credentials are lost for good. */
  async #orphan(fleetNode: FleetNode): Promise<undefined> {
    const { client, cluster } = this.#context;
    const node = cluster.nodeOf(fleetNode.metadata.name);
    if (node) await shapeNode(this.#context, fleetNode, node, undefined);
    await removeFinalizer(client, FLEET_NODES, cluster.fleetNodes, fleetNode, FINALIZER);
  }

  /** The cloud is polled only for a machine that is starting, or whose Node gives cause for doubt. */
  #watch({ fleetNode, progress, access, machine, node }: Pass): void {
    const ref = refOf(fleetNode, progress);
    const instance = instanceOf(machine);
    const id = ref.id ?? instance?.id;
    // Some clouds tell which Node a member is only once it has registered.
    const findable = node !== undefined || !instance?.group;
    const settled = instance?.state === 'running' && findable && (isReady(node) || !markOf(fleetNode, 'joinedAt'));
    // A Node may register before any read shows its machine, when the answer to the launch was lost.
    const exists = id !== undefined || node !== undefined;
    const quiet = settled || !exists || machine.seen === 'gone' || instance?.state === 'failed';
    access.account?.watch({ ...ref, id }, quiet ? undefined : `${node !== undefined} ${isReady(node)}`);
    progress.account = access.account;
    if (!instance || (instance.nodeName ?? instance.group) === undefined) return;
    for (const key of [instance.providerID, instance.group && instance.nodeName]) {
      if (key && node) this.#awaited.delete(key);
      else if (key) this.#awaited.set(key, ref.name);
    }
  }

  #progressOf(fleetNode: FleetNode): Progress {
    const { name, uid } = fleetNode.metadata;
    const known = this.#progress.get(name);
    if (known?.uid === uid) return known;
    const now = Date.now();
    const { ledger, settings } = this.#context;
    // An earlier operator may have sent the launch a moment ago, unless the machine is known to have run since.
    const mayBeHiddenUntil = markOf(fleetNode, 'ranAt') ? now : now + settings.launchGrace;
    const progress = {
      uid,
      firstSeenAt: now,
      hiddenUntil: ledger.takeUnlaunched(name) ? 0 : mayBeHiddenUntil,
      unexplainedFailures: 0,
    };
    this.#progress.set(name, progress);
    return progress;
  }

  #forget(name: string): undefined {
    this.#progress.get(name)?.account?.forget(name);
    this.#progress.get(name)?.account?.groups?.notes.forget(name);
    this.#progress.delete(name);
    this.#context.ledger.forgetOrder(name);
    for (const [providerID, owner] of this.#awaited) if (owner === name) this.#awaited.delete(providerID);
  }
}

const instanceOf = (machine: Machine) => (machine.seen === 'instance' ? machine.instance : undefined);
