import type { CloudfleetSettings } from '../../crds/cloudfleet.js';
import type { Fleet } from '../../crds/fleet.js';
import { FINALIZER, LABELS } from '../../crds/names.js';
import { findCondition } from '../../crds/status.js';
import { freshest } from '../../kube/informer.js';
import { addFinalizer, removeFinalizer } from '../../kube/metadata.js';
import { writeStatus } from '../../kube/status-writer.js';
import { getOrCreate } from '../../model/collections.js';
import { SECOND } from '../../model/duration.js';
import { ProviderError } from '../../model/provider-error.js';
import { deletionStep, type Handover } from '../../planning/handover.js';
import { cloudProblem } from '../../state/cloud-problem.js';
import { ownerOf } from '../../state/cluster.js';
import { type Context, controllerQueue, type Queues, type RecheckAt } from '../../state/controller.js';
import { FLEETS } from '../../state/resources.js';
import { mark, marksOf } from './marks.js';
import { type Outcome, Remote } from './remote.js';
import { handoverStatus } from './status.js';

/** How often a Fleet is read while it waits for something that may pass by itself. */
const WAITING_MS = 5 * SECOND;
const GATHER_MS = 250;

export function cloudfleetController(context: Context): Queues {
  const { cluster } = context;
  const remotes = new Map<string, Remote>();
  const queue = controllerQueue(context, { name: 'cloudfleet', concurrency: 4 }, (name) =>
    reconcile(context, remotes, name),
  );

  const soon = (name: string | undefined) => {
    if (name !== undefined && cluster.fleets.get(name)?.spec.cloudfleet) queue.addAfter(name, GATHER_MS);
  };
  cluster.fleets.onChange((current, previous) => {
    const fleet = current ?? previous;
    if (!fleet || !(fleet.spec.cloudfleet ?? previous?.spec.cloudfleet)) return;
    // Our own writes must not wake us, or a failing call would be repeated without a pause.
    const edited = current?.metadata.generation !== previous?.metadata.generation;
    const overwritten = (current?.status?.observedGeneration ?? 0) < (previous?.status?.observedGeneration ?? 0);
    if (edited || overwritten) queue.add(fleet.metadata.name);
  });
  cluster.pools.onChange((current, previous) => soon((current ?? previous)?.spec.fleet));
  cluster.fleetNodes.onChange((current, previous) => soon((current ?? previous)?.spec.fleet));
  cluster.secrets.onChange((current, previous) => {
    const secret = (current ?? previous)?.metadata.name;
    for (const { metadata, spec } of cluster.fleets.list()) {
      const used = [spec.cloudfleet, spec.hetzner].some((block) => block?.credentialsSecretRef?.name === secret);
      if (used) soon(metadata.name);
    }
  });
  for (const { metadata } of cluster.fleets.list()) queue.add(metadata.name);
  return { cloudfleet: queue };
}

async function reconcile(context: Context, remotes: Map<string, Remote>, name: string): Promise<RecheckAt> {
  const { client, cluster, events } = context;
  const stored = cluster.fleets.get(name);
  if (!stored?.spec.cloudfleet) {
    remotes.delete(name);
    if (stored) await mark(context, stored, { owned: false });
    return undefined;
  }
  // The accounts that the Fleet used before it was handed over.
  context.clouds.closeUnused();
  const deleting = stored.metadata.deletionTimestamp !== undefined;
  if (!deleting) await addFinalizer(client, FLEETS, cluster.fleets, stored, FINALIZER);
  // A claim on another cluster's Fleet lapses.
  const fleet = await mark(context, stored, marksOf(stored));

  const remote = getOrCreate(remotes, name, () => new Remote(context));
  const handover = handoverOf(context, fleet);
  const settings = stored.spec.cloudfleet;
  const work = deleting ? remove(remote, fleet, settings, handover) : remote.sync(fleet, settings, handover);
  const outcome = await work.catch(asOutcome);
  if (deleting && !outcome.unsynced) {
    await removeFinalizer(client, FLEETS, cluster.fleets, fleet, FINALIZER);
    remotes.delete(name);
    return undefined;
  }

  const { annotations } = freshest(cluster.fleets, fleet).metadata;
  const marked = { ...fleet, metadata: { ...fleet.metadata, annotations } };
  const status = handoverStatus(marked, outcome, handover.pools.length, cluster.fleetNodes.byIndex('fleet', name));
  await writeStatus(client, FLEETS, cluster.fleets, fleet, status);

  const waiting = outcome.unsynced ?? outcome.unready;
  if (waiting?.stalled && findCondition(fleet, 'Ready')?.reason !== waiting.reason) {
    events.record(FLEETS, fleet, { type: 'Warning', reason: waiting.reason, message: waiting.message });
  }
  const hurry = waiting && !waiting.stalled && !handover.paused;
  return Date.now() + Math.min(context.settings.inventoryInterval, hurry ? WAITING_MS : Infinity);
}

async function remove(
  remote: Remote,
  fleet: Fleet,
  settings: CloudfleetSettings,
  handover: Handover,
): Promise<Outcome> {
  const step = deletionStep(handover);
  if (step === 'release') return {};
  return { unsynced: step === 'delete' ? await remote.delete(fleet, settings) : step };
}

function asOutcome(error: unknown): Outcome {
  if (error instanceof ProviderError) return { unsynced: cloudProblem('Cloudfleet', error) };
  throw error;
}

function handoverOf({ cluster, ledger }: Context, fleet: Fleet): Handover {
  const { name } = fleet.metadata;
  const stored = cluster.fleetNodes.byIndex('fleet', name).map(({ metadata }) => metadata.name);
  return {
    ...fleet.spec.cloudfleet,
    paused: fleet.spec.paused ?? false,
    owned: marksOf(fleet).owned,
    pools: cluster.pools.byIndex('fleet', name).map(({ metadata }) => metadata.name),
    fleetNodes: [...new Set([...stored, ...ledger.reservations(name).map(([fleetNode]) => fleetNode)])],
    otherNodes: cluster.nodes
      .list()
      .filter((node) => node.metadata.labels?.[LABELS.fleet] === name && !cluster.fleetNodes.get(ownerOf(node)))
      .map(({ metadata }) => metadata.name),
  };
}
