// All that the checker knows of a run. None of it comes from the operator's code.

/** An object as the API server sends it. */
export type Json = ReturnType<typeof JSON.parse>;

/** A write that the API server answered, from its audit log. It took effect between `at` and `doneAt`. */
export interface Write {
  at: number;
  doneAt: number;
  /** Set on the operator's writes: the id of the token, of which each process has its own. */
  operator?: string;
  verb: string;
  /** With its subresource, as in `nodepools/status`. */
  resource: string;
  namespace?: string;
  name: string;
  ok: boolean;
  request?: Json;
  response?: Json;
}

/** A machine's life, by the simulated cloud's own truth. */
export interface Life {
  id: string;
  provider: string;
  nodeName: string;
  fleet: string;
  pool: string;
  group?: string;
  size: { nodes: 1; cpu: number; hourlyCost: number };
  userData: string;
  /** For a group's member: when the cloud accepted the write that asked for it. */
  orderedAt?: number;
  launchedAt: number;
  states: { at: number; state: string; kubelet: string }[];
  removedAt?: number;
  /** Its removal was a fault, not the operator's doing. */
  lost?: boolean;
  /** The run made it, for someone else. */
  foreign?: boolean;
  /** Its group shrinks by count, and the cloud chooses which machine goes. */
  cloudChooses?: boolean;
}

export interface Evidence {
  writes: Write[];
  lives: Life[];
  /** Calls that reached a cloud and could change something. */
  cloudWrites: { at: number; provider: string }[];
  /** Accepted writes to managed groups that are someone else's. */
  foreignGroupWrites: { at: number; group: string }[];
  /** From this time on the pools have their first nodes, and faults strike. */
  stormAt: number;
  /** When the resources were restored from a backup. */
  restores: number[];
  /** The time in which everything had settled and nothing was changed. */
  rest?: { from: number; to: number };
  teardownAt?: number;
  /** The clouds' credentials. */
  credentials: string[];
  /** The operators' logs and metrics, by name. */
  outputs: Record<string, string>;
}

export interface Violation {
  at: number;
  /** The pool, node or machine that it is about, for the timeline. */
  about: string[];
  what: string;
}

/**
 * A pool's name ends in its role. A steady pool is never edited and its machines are never harmed. No machine of a
 * `never-joins` pool joins, and no new one of a `bad-rollout` pool does.
 */
export const hasRole = (pool: string, role: 'steady' | 'never-joins' | 'bad-rollout') => pool.endsWith(`-${role}`);

export const POOL_LABEL = 'nodefleet.dev/pool';
export const mark = (fleetNode: Json, name: string): string | undefined =>
  fleetNode?.metadata.annotations?.[`nodefleet.dev/${name}`];
export const condition = (object: Json, type: string): Json =>
  object?.status?.conditions?.find((each: Json) => each.type === type);
export const isReady = (object: Json): boolean => condition(object, 'Ready')?.status === 'True';

export const existsAt = ({ launchedAt, removedAt = Infinity }: Life, at: number) => launchedAt <= at && at < removedAt;

/** The states that the machine was in between two times, before its removal. */
export function statesBetween({ states }: Life, from: number, to: number): Life['states'] {
  const alive = states.filter(({ state }) => state !== 'removed');
  return alive.filter(({ at }, index) => at <= to && (alive[index + 1]?.at ?? Infinity) >= from);
}

/** Whether anything went wrong with the machine, by that time, after it had first been Ready. */
export function wasHarmed(life: Life, by: number): boolean {
  const readyAt = life.states.find(({ kubelet }) => kubelet === 'ready')?.at ?? Infinity;
  const lost = life.lost === true && (life.removedAt ?? Infinity) <= by;
  return lost || statesBetween(life, 0, by).some(({ at, kubelet }) => at >= readyAt && kubelet !== 'ready');
}

export function parseAuditLog(text: string, operatorUser: string): Write[] {
  return text.split('\n').flatMap((line) => {
    // An API server that is killed can leave half a line, which the next one continues.
    const start = line.lastIndexOf('{"kind":"Event","apiVersion":"audit.k8s.io/v1"');
    if (start < 0 || !line.endsWith('}}')) return [];
    const { user, verb, objectRef = {}, responseStatus, ...event } = JSON.parse(line.slice(start));
    const { resource, subresource, namespace, name } = objectRef;
    return {
      at: Date.parse(event.requestReceivedTimestamp),
      doneAt: Date.parse(event.stageTimestamp),
      operator:
        user.username === operatorUser ? user.extra['authentication.kubernetes.io/credential-id'][0] : undefined,
      verb,
      resource: subresource ? `${resource}/${subresource}` : resource,
      namespace,
      name: name ?? event.responseObject?.metadata?.name ?? '',
      ok: responseStatus?.code < 300,
      request: event.requestObject,
      response: event.responseObject,
    };
  });
}
