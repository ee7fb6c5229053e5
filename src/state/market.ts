// What a pool can buy now, or why it can buy nothing.
import type { JoinTarget } from '../bootstrap/cluster.js';
import { deriveJoinToken } from '../bootstrap/token.js';
import type { ProviderName } from '../crds/clouds/index.js';
import type { NodePool } from '../crds/nodepool.js';
import { getOrCreate, memoized, soonest } from '../model/collections.js';
import { aboutCloud, messageOf, type Problem } from '../model/problem.js';
import { type UnknownValue, unknownValues } from '../planning/constraints.js';
import { fleetNodeName, launchKey, launchSettings, specForLaunch } from '../planning/fleetnode-spec.js';
import { type Allowance, withinLimits } from '../planning/limits.js';
import { type Candidate, fittingTemplate, whyNothingFits } from '../planning/offering-choice.js';
import { tooManyPools } from '../planning/pool/count.js';
import type { Market } from '../planning/pool/types.js';
import { launchVersion, versionProblem } from '../planning/version.js';
import type { CloudView, FleetView } from './fleet-view.js';
import type { SetAside, SetAsides } from './set-asides.js';
import type { State } from './state.js';
import type { Streak } from './streaks.js';
import { userDataFor } from './user-data.js';

export interface MarketView extends Market {
  unknownValues: UnknownValue[];
  /** When something that is set aside may be tried again. */
  recheckAt?: number;
}

export const READING_CLOUD = 'ReadingCloud';

const REFUSALS: Partial<Record<SetAside['kind'], Omit<Problem, 'message'>>> = {
  capacity: { reason: 'SoldOut' },
  quota: { reason: 'QuotaExceeded' },
  credentials: { reason: 'CredentialsRejected', stalled: true },
  invalid: { reason: 'InvalidSettings', stalled: true },
};

/** A pool is planned at each step of each of its launches, and these two are most of the work. */
const fittingIn = memoized((_permitted: readonly Candidate[]) => new Map<string, readonly Candidate[]>());
const soundSamplesOf = memoized((_target: JoinTarget) => new Map<string, string>());

export const refusalReason = (kind: SetAside['kind']) => REFUSALS[kind]?.reason ?? 'CloudUnavailable';

export function viewMarket(
  state: State,
  pool: NodePool,
  view: FleetView | undefined,
  now: number,
  allowances: readonly Allowance[] = [],
): MarketView {
  if (!view)
    return {
      candidates: [],
      unknownValues: [],
      closed: { reason: 'FleetNotFound', message: `Fleet ${pool.spec.fleet} does not exist` },
    };
  const { spec: fleet } = view.fleet;
  const template = pool.spec.template ?? {};
  const unknown = [fleet.constraints, template.constraints].flatMap((constraints) =>
    view.onOffer ? unknownValues(constraints, view.onOffer) : [],
  );
  const closed = (problem: Market['closed'], recheckAt?: number) => ({
    candidates: [],
    unknownValues: unknown,
    closed: problem,
    recheckAt,
  });

  if (fleet.cloudfleet) {
    const message = `Fleet ${pool.spec.fleet} is handed to Cloudfleet, which buys its machines; its pools launch nothing`;
    return closed({ reason: 'FleetHandedOver', message, stalled: true });
  }
  const hasNodes = ({ metadata }: NodePool) => state.cluster.fleetNodes.byIndex('pool', metadata.name).length > 0;
  const surplus = tooManyPools(pool, state.cluster.pools.list(), hasNodes);
  if (surplus) return closed(surplus);
  const clouds = view.clouds.filter(
    ({ enabled, provider }) => enabled && (template.providers?.includes(provider) ?? true),
  );
  if (clouds.length === 0)
    return closed({
      reason: 'NoCloudEnabled',
      message: `Fleet ${pool.spec.fleet} enables no cloud that this pool may use`,
    });
  const loading = clouds.find((cloud) => cloud.loading);
  if (loading)
    return closed({ reason: READING_CLOUD, message: `reading ${loading.provider}`, transient: true }, now + 1000);
  const skew = versionProblem(template.version, state.controlPlane.facts.version);
  if (skew) return closed(skew);

  const { providers, constraints, resources, disk } = template;
  const fitting = getOrCreate(
    fittingIn(view.permitted),
    JSON.stringify([providers, constraints, resources, disk]),
    () => fittingTemplate(view.permitted, fleet.constraints, template),
  );
  if (fitting.length === 0) for (const cloud of clouds) cloud.doubtCatalog?.();
  const open = new Map<ProviderName, { refused: SetAsides | undefined; template: string }>();
  const problems: Problem[] = [];
  for (const cloud of clouds) {
    const problem = cloud.problem ?? refusal(state, pool, view, cloud, fitting);
    if (problem) problems.push(problem);
    else
      open.set(cloud.provider, {
        refused: cloud.account?.setAsides.unlessEmpty(now),
        template: launchKey(launchSettings(pool, fleet, cloud.provider)),
      });
  }

  const candidates: Market['candidates'][number][] = [];
  const setAsides = new Set<SetAside>();
  for (const candidate of fitting) {
    const source = open.get(candidate.offering.provider);
    if (!source) continue;
    const { refused, template: settings } = source;
    if (!refused) {
      candidates.push(candidate);
      continue;
    }
    const { instanceType, family, region, zone, capacityType } = candidate.offering;
    const order = { instanceType, family, region, zone, capacityType, template: settings };
    const blocking = refused.blocking(order, now);
    if (blocking) setAsides.add(blocking);
    else candidates.push(refused.untried(order, now) ? untried(candidate) : candidate);
  }
  if (candidates.length > 0)
    return { ...afterStreaks(candidates, streaksOf(pool, clouds, now), allowances, now), unknownValues: unknown };
  return closed(
    refusedLately([...setAsides]) ?? problems[0] ?? unknownValueProblem(unknown) ?? nothingFits(view, clouds, pool),
    soonest(
      now,
      [...setAsides].map(({ until }) => until),
    ),
  );
}

const untried = ({ offering, labels, usage }: Candidate) => ({ offering, labels, usage, untried: true });

type PoolStreak = Streak & { cloud: CloudView };

function streaksOf({ metadata }: NodePool, clouds: readonly CloudView[], now: number): PoolStreak[] {
  return clouds
    .flatMap((cloud) => cloud.account?.streaks.running(now).map((streak) => ({ ...streak, cloud })) ?? [])
    .filter(({ pool }) => pool === metadata.name);
}

/** A cloud that keeps refusing is asked for one machine at a time, and then not at all while another can be afforded. */
function afterStreaks(
  all: Market['candidates'],
  streaks: readonly PoolStreak[],
  allowances: readonly Allowance[],
  now: number,
): Pick<MarketView, 'candidates' | 'recheckAt'> {
  if (streaks.length === 0) return { candidates: all };
  const others: Market['candidates'][number][] = [];
  const everything = all.map((candidate) => {
    const { provider, capacityType } = candidate.offering;
    const streak = streaks.find((one) => one.cloud.provider === provider && one.capacityType === capacityType);
    // A group is asked for all its machines in one call.
    const marked = streak && !streak.cloud.account?.groups ? untried(candidate) : candidate;
    if (!streak?.passedOver) others.push(marked);
    return marked;
  });
  const candidates = others.some(({ usage }) => withinLimits(allowances, usage)) ? others : everything;
  return {
    candidates,
    recheckAt: soonest(
      now,
      streaks.map(({ until }) => until),
    ),
  };
}

/** Whatever would fail every launch on a cloud is found before a FleetNode is made. */
function refusal(
  state: State,
  pool: NodePool,
  { fleet }: FleetView,
  { provider, cloud, account, joinTarget }: CloudView,
  fitting: readonly Candidate[],
): Problem | undefined {
  const invalid = (message: string) => ({
    reason: 'InvalidSettings',
    message: aboutCloud(provider, message),
    stalled: true,
  });
  const refused = cloud?.refuses(fleet.spec, pool.spec.template ?? {});
  if (refused) return invalid(refused);
  if (account?.groups?.cluster) {
    const version = launchVersion(pool.spec.template?.version, state.controlPlane.facts.version);
    const skew = versionProblem(version, account.groups.cluster.version, account.groups.rules.versionsBehind);
    return skew && { ...skew, message: `${provider}: ${skew.message}` };
  }
  const sample = fitting.find(({ offering }) => offering.provider === provider);
  if (!cloud || cloud.groups || !joinTarget || !sample) return undefined;
  try {
    const name = fleetNodeName(pool.metadata.name, 'sample');
    const spec = specForLaunch(
      pool,
      fleet.spec,
      sample.offering,
      launchVersion(pool.spec.template?.version, state.controlPlane.facts.version),
    );
    const [sound, key, text] = [soundSamplesOf(joinTarget), `${name}/${provider}`, JSON.stringify(spec)];
    if (sound.get(key) !== text) userDataFor(name, spec, cloud, joinTarget, deriveJoinToken('', name));
    sound.set(key, text);
    return undefined;
  } catch (error) {
    return invalid(messageOf(error));
  }
}

function refusedLately(setAsides: readonly SetAside[]): Problem | undefined {
  // One that may pass by itself comes first: while there is such a one, the pool is not stalled.
  const telling = setAsides.find(({ kind }) => !REFUSALS[kind]?.stalled) ?? setAsides[0];
  return (
    telling && {
      ...REFUSALS[telling.kind],
      reason: refusalReason(telling.kind),
      message: `nothing that fits can be bought now: ${telling.message}`,
    }
  );
}

export function unknownValueProblem(unknown: readonly UnknownValue[]): Problem | undefined {
  return unknown.length === 0
    ? undefined
    : { reason: 'UnknownValue', message: unknown.map(({ message }) => message).join('; '), stalled: true };
}

function nothingFits({ fleet, permitted }: FleetView, clouds: readonly CloudView[], { spec }: NodePool): Problem {
  const onClouds = permitted.filter(({ offering }) => clouds.some(({ provider }) => provider === offering.provider));
  const message = whyNothingFits(onClouds, fleet.spec.constraints, spec.template);
  return { reason: 'NoOffering', message, stalled: true };
}
