import type { FleetNode } from '../../crds/fleetnode.js';
import { isReady, type Node, type Pod } from '../../model/kubernetes.js';
import { markOf } from '../../model/marks.js';
import type { Memory } from '../../planning/autoscaling/round.js';
import { awaitsNode, isUnschedulable } from '../../planning/autoscaling/survey.js';
import { isFinished, needsEviction } from '../../planning/workloads.js';
import type { Context } from '../../state/controller.js';
import type { Pacer } from './pacer.js';

/** What a plan reads of each kind. Heartbeats and other changes of status cause none. */
const podFacts = (pod: Pod | undefined) =>
  pod
    ? [
        pod.spec.nodeName,
        pod.spec.id,
        pod.metadata.labels,
        pod.metadata.annotations,
        pod.metadata.ownerReferences,
        pod.metadata.deletionTimestamp,
        pod.status.nominatedNodeName,
        isFinished(pod),
        isUnschedulable(pod),
      ]
    : [];
const nodeFacts = (node: Node | undefined) =>
  node &&
  JSON.stringify([node.metadata.labels, node.metadata.annotations, node.spec, node.status.allocatable, isReady(node)]);
const isLost = (fleetNode: FleetNode | undefined) =>
  fleetNode !== undefined && (markOf(fleetNode, 'launchFailure') ?? markOf(fleetNode, 'drainSince')) !== undefined;

export function watchForScaling({ cluster, clouds, recommendations }: Context, pacer: Pacer, memory: Memory): void {
  const changed = () => pacer.changed();
  const urgent = () => pacer.changed(true);

  cluster.pods.onChange((current, previous) => {
    const pod = current ?? previous;
    const before = podFacts(previous);
    if (!pod || (current && previous && podFacts(current).every((fact, index) => fact === before[index]))) return;
    if (!current || !awaitsNode(current)) pacer.podLeftQueue(pod.metadata.uid);
    else if (!previous || !awaitsNode(previous)) pacer.podWaits(pod.metadata.uid);
    changed();

    const arrived = current?.spec.nodeName !== undefined && previous?.spec.nodeName === undefined;
    if (arrived) memory.futility.noteBinding(Date.now());
    if (!needsEviction(previous ?? pod) || !(arrived || !current)) return;
    const machine = cluster.fleetNodeOn(pod.spec.nodeName);
    if (machine) memory.calm.notePod(machine.metadata.name, arrived, Date.now());
  });
  cluster.nodes.onChange((current, previous) => nodeFacts(current) !== nodeFacts(previous) && changed());
  cluster.fleetNodes.onChange((current, previous) => pacer.changed(isLost(current) && !isLost(previous)));
  for (const owners of [cluster.pools, cluster.fleets]) {
    owners.onChange((current, previous) =>
      pacer.changed(current?.metadata.generation !== previous?.metadata.generation),
    );
  }
  cluster.daemonSets.onChange(
    (current, previous) => current?.metadata.generation !== previous?.metadata.generation && changed(),
  );
  const { budgets, claims, volumes, storageClasses, csiNodes, namespaces, secrets } = cluster;
  for (const informer of [budgets, claims, volumes, storageClasses, csiNodes, namespaces, secrets])
    informer.onChange(changed);
  clouds.onChange(urgent);
  recommendations.onTaken(changed);
  urgent();
}
