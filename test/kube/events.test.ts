import { expect, test, vi } from 'vitest';
import { EventRecorder } from '../../src/kube/events.js';
import { capturedLogger, scriptedServer, widget, widgets } from './scripted-server.js';

const launched = { type: 'Normal', reason: 'Launched', message: 'up' };

async function setUp(t, handle = (call) => call.reply(widget('event', 1))) {
  const server = await scriptedServer(t, handle);
  const { logger, logs } = capturedLogger();
  const recorder = new EventRecorder({ client: server.client, logger, component: 'test' });
  const record = (object, event = launched) => (recorder.record(widgets, object, event), recorder.flush());
  return { ...server, logs, recorder, record };
}

test("an Event goes to its object's namespace or to default, under a valid name", async (t) => {
  const { record, calls } = await setUp(t);
  await record(widget(`${'a'.repeat(229)}-${'b'.repeat(23)}`, 1));
  await record(widget('b', 1, { metadata: { namespace: 'n' } }));
  expect(calls).toMatchObject([
    { path: '/api/v1/namespaces/default/events', body: { metadata: { name: expect.stringMatching(/^a+\.\w{16}$/) } } },
    {
      path: '/api/v1/namespaces/n/events',
      body: { ...launched, source: { component: 'test' }, involvedObject: { kind: 'Widget', name: 'b', uid: 'uid-b' } },
    },
  ]);
});

test('an identical Event is dropped for ten minutes', async (t) => {
  vi.useFakeTimers({ toFake: ['performance'] });
  t.onTestFinished(() => void vi.useRealTimers());
  const { record, calls } = await setUp(t);
  await record(widget('a', 1));
  vi.advanceTimersByTime(599_000);
  await record(widget('a', 2));
  await record(widget('a', 2), { ...launched, message: 'other' });
  vi.advanceTimersByTime(1000);
  await record(widget('a', 2));
  expect(calls.map(({ body }) => body.message)).toEqual(['up', 'other', 'up']);
});

test('a failure is logged, and does not count as having been recorded', async (t) => {
  const { record, logs } = await setUp(t, (call) => call.refuse(403));
  await record(widget('a', 1));
  await record(widget('a', 1));
  expect(logs).toMatchObject([{ level: 'warn' }, { level: 'warn' }]);
});

test('a flood is cut to 1,000 and sent two at a time', { timeout: 30_000 }, async (t) => {
  const { recorder, calls, connections } = await setUp(t);
  for (let index = 0; index < 1500; index++) recorder.record(widgets, widget(`w${index}`, 1), launched);
  await recorder.flush();
  expect([calls.length, connections()]).toEqual([1000, 2]);
});
