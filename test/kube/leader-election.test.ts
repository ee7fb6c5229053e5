import { describe, test } from 'vitest';
import { LeaderElector } from '../../src/kube/leader-election.js';
import { capturedLogger, scriptedServer, until, widget } from './scripted-server.js';

const LEASE_MS = 3000;

/** One Lease with optimistic locking. `state.faults[identity]` answers that client instead, and may call `serve`. */
async function cluster(t, spec?) {
  const state = { spec, version: 1, faults: {} };
  const serve = (call) => {
    if (call.method === 'POST' && state.spec) return call.refuse(409);
    if (call.method !== 'POST' && !state.spec) return call.refuse(404);
    if (call.method === 'PATCH' && call.body.metadata.resourceVersion !== String(state.version))
      return call.refuse(409);
    if (call.method !== 'GET') {
      state.spec = JSON.parse(
        JSON.stringify({ ...state.spec, ...call.body.spec }, (_key, value) => value ?? undefined),
      );
      state.version++;
    }
    call.reply(widget('lease', state.version, { spec: state.spec }));
  };
  const server = await scriptedServer(t, (call) => (state.faults[call.headers['user-agent']] ?? serve)(call, serve));
  const candidate = (name, { identity = name, leaseDurationMs = LEASE_MS } = {}) => {
    const client = server.connect({ userAgent: name, beforeWrite: () => elector.assertLeader() });
    const { logger } = capturedLogger();
    const elector = new LeaderElector({ client, namespace: 'n', name: 'lease', identity, logger, leaseDurationMs });
    const stop = new AbortController();
    t.onTestFinished(() => stop.abort());
    return {
      elector,
      stop,
      acquire: () => elector.acquire(stop.signal),
      hold: () => elector.hold(stop.signal),
      methods: () => server.calls.filter((call) => call.headers['user-agent'] === name).map((call) => call.method),
      leads() {
        try {
          elector.assertLeader();
          return true;
        } catch {
          return false;
        }
      },
    };
  };
  return { state, candidate };
}

describe('leader election', { concurrent: true, timeout: 30_000 }, () => {
  test('a standby writes nothing while the Lease is renewed, and takes it when it is released', async (t) => {
    const { state, candidate } = await cluster(t);
    const [a, b] = [candidate('a'), candidate('b')];
    t.expect([a.leads(), await a.acquire(), a.leads()]).toEqual([false, true, true]);
    t.expect(state.spec).toMatchObject({ leaseDurationSeconds: 3, renewTime: t.expect.stringMatching(/\.\d{6}Z$/) });
    const [held, taken] = [a.hold(), b.acquire()];
    await until(() => b.methods().length >= 10);
    t.expect([new Set(b.methods()), a.leads()]).toEqual([new Set(['GET']), true]);
    a.stop.abort();
    t.expect(await held).toBe('stopped');
    await a.elector.release();
    t.expect(a.leads()).toBe(false);
    t.expect(await taken).toBe(true);
    t.expect(state.spec).toMatchObject({ holderIdentity: 'b', leaseTransitions: 1 });
  });

  test.for([
    ['is cut off', {}, () => {}],
    ['is cut off and shares its identity', { identity: 'a' }, () => {}],
    ['is cut off and its Lease is deleted', {}, (state) => (state.spec = undefined)],
  ])('a leader that %s has stopped before another starts', async ([, options, meddle], t) => {
    const { state, candidate } = await cluster(t);
    const [a, b] = [candidate('a'), candidate('b', options)];
    await a.acquire();
    state.faults.a = () => {};
    let outcome;
    void a.hold().then((result) => (outcome = result));
    const taken = b.acquire();
    await until(() => b.methods().length > 0);
    meddle(state);
    await taken;
    t.expect([outcome, a.leads(), b.leads()]).toEqual(['lost', false, true]);
  });

  test("the holder's clock and our own lease duration do not matter", async (t) => {
    const spec = { holderIdentity: 'other', leaseDurationSeconds: 600, renewTime: '1999-01-01T00:00:00.000000Z' };
    const b = (await cluster(t, spec)).candidate('b', { leaseDurationMs: 1000 });
    const taken = b.acquire();
    await until(() => b.methods().length >= 12);
    b.stop.abort();
    await b.elector.release();
    t.expect([await taken, new Set(b.methods())]).toEqual([false, new Set(['GET'])]);
  });

  test('a renewal whose answer is lost costs nothing', async (t) => {
    const { state, candidate } = await cluster(t);
    const a = candidate('a', { leaseDurationMs: 6000 });
    await a.acquire();
    state.faults.a = (call, serve) => {
      delete state.faults.a;
      serve({ ...call, reply: call.reset });
    };
    void a.hold();
    await until(() => state.version >= 4);
    t.expect([a.leads(), state.spec.leaseTransitions]).toEqual([true, 0]);
  });

  test("a leader that finds another's name stops, and does not release their Lease", async (t) => {
    const { state, candidate } = await cluster(t);
    const a = candidate('a');
    await a.acquire();
    Object.assign(state, { spec: { holderIdentity: 'other' }, version: 9 });
    t.expect(await a.hold()).toBe('lost');
    t.expect(a.methods()).toEqual(['GET', 'POST', 'PATCH', 'GET']);
    await a.elector.release();
    t.expect(state.spec).toEqual({ holderIdentity: 'other' });
  });

  test('leadership lapses by the clock alone, and hold() does not revive it', async (t) => {
    const a = (await cluster(t)).candidate('a');
    await a.acquire();
    await until(() => !a.leads());
    t.expect([await a.hold(), a.methods().at(-1)]).toEqual(['lost', 'POST']);
  });
});
