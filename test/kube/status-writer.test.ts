import { expect, test, vi } from 'vitest';
import { writeStatus } from '../../src/kube/status-writer.js';
import { scriptedServer, widget, widgets } from './scripted-server.js';

const LONG_AGO = '2020-01-01T00:00:00Z';
const ready = { type: 'Ready', status: 'True', reason: 'Fine', message: 'ok' };
const stored = widget('a', 1, {
  metadata: { generation: 3 },
  status: {
    observedGeneration: 3,
    size: { x: 1, y: 2 },
    conditions: [{ ...ready, observedGeneration: 3, lastTransitionTime: LONG_AGO }],
  },
});
const accept = (call) => call.reply(widget('a', 2, { metadata: { generation: 3 }, status: call.body[1].value }));

async function setUp(t, handle = accept, cached = stored) {
  const { client, calls } = await scriptedServer(t, handle);
  const cache = { get: () => cached, observe: vi.fn((object) => (cached = object)) };
  return { calls, cache, write: (status) => writeStatus(client, widgets, cache, stored, status) };
}

test('an equal status is not written, whatever its key order and absent members', async (t) => {
  const { write, calls } = await setUp(t);
  expect(await write({ conditions: [ready], size: { y: 2, x: 1, z: undefined }, note: null })).toBe(stored);
  expect(calls).toEqual([]);
});

test('a change replaces the whole status under a uid guard, once', async (t) => {
  const { write, calls, cache } = await setUp(t);
  const written = await write({ conditions: [{ ...ready, message: 'new' }] });
  await write({ conditions: [{ ...ready, message: 'new' }] });
  const value = {
    observedGeneration: 3,
    conditions: [{ ...ready, message: 'new', observedGeneration: 3, lastTransitionTime: LONG_AGO }],
  };
  expect(calls.map(({ path, body }) => [path, ...body])).toEqual([
    [
      '/apis/example.com/v1/widgets/a/status',
      { op: 'test', path: '/metadata/uid', value: 'uid-a' },
      { op: 'add', path: '/status', value },
    ],
  ]);
  expect(cache.observe.mock.calls).toEqual([[written]]);
});

test('a new condition status moves the transition time, and a long message is cut to valid text', async (t) => {
  const { write } = await setUp(t);
  const { status } = await write({ conditions: [{ ...ready, status: 'False', message: '🟥'.repeat(600) }] });
  const [{ message, lastTransitionTime }] = status.conditions;
  expect([message.length, message.isWellFormed()]).toEqual([1024, true]);
  expect(lastTransitionTime).toMatch(/:\d\dZ$/);
  expect(lastTransitionTime).not.toBe(LONG_AGO);
});

test('the generation stamped is the one that was judged, not a later one in the cache', async (t) => {
  const { write } = await setUp(t, accept, widget('a', 2, { metadata: { generation: 4 } }));
  const { status } = await write({ conditions: [ready] });
  expect(status).toMatchObject({ observedGeneration: 3, conditions: [{ observedGeneration: 3 }] });
});

const invalidThen = (current) => (call) => (call.method === 'GET' ? call.reply(current) : call.refuse(422));

test.for([
  ['is gone', (call) => call.refuse(404), stored],
  ['was re-created', invalidThen(widget('a', 9, { metadata: { uid: 'new' } })), stored],
  ['refuses the status', invalidThen(stored), 422],
])('when the object %s', async ([, handle, expected], t) => {
  const { write, cache } = await setUp(t, handle);
  expect(await write({ conditions: [] }).catch((error) => error.status)).toEqual(expected);
  expect(cache.observe).not.toHaveBeenCalled();
});
