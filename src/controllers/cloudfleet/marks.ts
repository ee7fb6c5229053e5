import { HANDOVER_MARKS } from '../../crds/cloudfleet.js';
import type { Fleet } from '../../crds/fleet.js';
import { shortHash } from '../../model/tags.js';
import type { Context } from '../../state/controller.js';
import { FLEETS } from '../../state/resources.js';

export interface Marks {
  owned: boolean;
  sentToken?: string;
}

/** The name is part of it, so that a renamed copy of a stored Fleet inherits nothing. */
const remoteName = ({ metadata, spec }: Fleet) => `${spec.cloudfleet?.clusterId}/${metadata.name}`;

export function marksOf(fleet: Fleet): Marks {
  const { annotations = {} } = fleet.metadata;
  const owned = annotations[HANDOVER_MARKS.owns] === remoteName(fleet);
  return { owned, sentToken: owned ? annotations[HANDOVER_MARKS.sentToken] : undefined };
}

export function digestOf(fleet: Fleet, token: string | null | undefined): string | undefined {
  return token ? shortHash(`${remoteName(fleet)}/${token}`, 16) : undefined;
}

/** Writes only a change, and returns the Fleet with the spec that the caller judged. */
export async function mark({ client, cluster }: Context, fleet: Fleet, { owned, sentToken }: Marks): Promise<Fleet> {
  const { metadata } = fleet;
  const annotations = {
    [HANDOVER_MARKS.owns]: owned ? remoteName(fleet) : null,
    [HANDOVER_MARKS.sentToken]: sentToken ?? null,
  };
  if (Object.entries(annotations).every(([key, value]) => (metadata.annotations?.[key] ?? null) === value))
    return fleet;
  const written = await client.patch(FLEETS, metadata, { metadata: { uid: metadata.uid, annotations } });
  cluster.fleets.observe(written);
  return { ...fleet, metadata: { ...metadata, annotations: written.metadata.annotations } };
}
