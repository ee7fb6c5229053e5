// Promises 7, 9 and 10: what the operator writes, and when.
import { isDeepStrictEqual } from 'node:util';
import type { Violation } from './evidence.js';
import type { Study } from './history.js';

export function* gitOwnsTheSpec({ fleets, pools, byOperator, cloudWrites, rest }: Study): Iterable<Violation> {
  for (const { write, object, before } of [...fleets.all(), ...pools.all()]) {
    const { at, verb, resource, name, request } = write;
    if (!write.operator || resource.endsWith('/status')) continue;
    const isEdit = request?.spec !== undefined && !isDeepStrictEqual(object?.spec, before?.spec);
    const patchesSpec = Array.isArray(request) && request.some(({ path }) => path.startsWith('/spec'));
    if (isEdit || patchesSpec || verb === 'delete')
      yield { at, about: [name], what: `${verb} of the spec of ${resource} ${name}` };
  }

  const isAtRest = ({ at }: { at: number }) => rest && rest.from <= at && at <= rest.to;
  for (const { at, verb, resource, name } of byOperator.filter(isAtRest)) {
    if (resource !== 'leases') yield { at, about: [name], what: `${verb} of ${resource} ${name} at rest` };
  }
  for (const { at, provider } of cloudWrites.filter(isAtRest))
    yield { at, about: [provider], what: `a write to ${provider} at rest` };
}

export function* secretsStaySecret({ byOperator, credentials, outputs, ours }: Study): Iterable<Violation> {
  const made = byOperator.filter(({ resource, verb, ok }) => resource === 'secrets' && verb === 'create' && ok);
  const secrets = [...credentials];
  for (const { at, name, response } of made) {
    const [token, key, expiration] = ['token-secret', 'key', 'expiration'].map((field) =>
      Buffer.from(response.data[field] ?? '', 'base64').toString(),
    );
    secrets.push(token || key);
    if (!token) continue;
    if (!(Date.parse(expiration) < at + 3_600_000))
      yield { at, about: [name], what: `${name} does not expire within an hour` };
    const users = new Set(ours.filter(({ userData }) => userData.includes(token)).map(({ nodeName }) => nodeName));
    if (users.size > 1) yield { at, about: [name], what: `${name} serves ${[...users].join(' and ')}` };
  }

  const texts = [
    ...Object.entries(outputs).map(([name, text]) => ({ at: byOperator.at(-1)?.at ?? 0, name, text })),
    ...byOperator
      .filter(({ resource }) => resource !== 'secrets')
      .map(({ at, resource, name, request }) => ({
        at,
        name: `${resource} ${name}`,
        text: JSON.stringify(request ?? ''),
      })),
  ];
  const spellings = secrets.flatMap((secret) => [secret, Buffer.from(secret).toString('base64')]);
  for (const { at, name, text } of texts) {
    if (spellings.some((secret) => text.includes(secret))) yield { at, about: [name], what: `${name} holds a secret` };
  }
}

export function* oneActor({ byOperator, cloudWrites }: Study): Iterable<Violation> {
  const terms = byOperator
    .filter(({ resource, ok }) => resource === 'leases' && ok)
    .map(({ at, doneAt, operator, response: { spec } }) => ({
      at,
      holder: spec.holderIdentity ? operator : undefined,
      until: doneAt + spec.leaseDurationSeconds * 1000,
    }));
  const leaderAt = (time: number) => {
    const term = terms.findLast(({ at }) => at <= time);
    return term && time <= term.until ? term.holder : undefined;
  };
  for (const { at, operator, verb, resource, name } of byOperator) {
    if (resource !== 'leases' && leaderAt(at) !== operator)
      yield {
        at,
        about: [name, 'nodefleet'],
        what: `${verb} of ${resource} ${name} by a process that did not hold the Lease`,
      };
  }
  for (const { at, provider } of cloudWrites) {
    if (!leaderAt(at))
      yield { at, about: [provider, 'nodefleet'], what: `a write to ${provider} while no process held the Lease` };
  }
}
