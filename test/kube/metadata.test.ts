import { expect, test, vi } from 'vitest';
import { addFinalizer, removeFinalizer } from '../../src/kube/metadata.js';
import { scriptedServer, widget, widgets } from './scripted-server.js';

const holding = (version, finalizers = []) => widget('a', version, { metadata: { finalizers } });

test.for([
  ['adding', addFinalizer, ['theirs'], ['theirs', 'ours']],
  ['removing', removeFinalizer, ['ours', 'theirs'], ['theirs']],
])('%s keeps the others, locks on the newest version and is not repeated', async ([, change, before, after], t) => {
  const { client, calls } = await scriptedServer(t, (call) => call.reply(holding(3, call.body.metadata.finalizers)));
  let cached = holding(2, before);
  const cache = { get: () => cached, observe: (object) => (cached = object) };
  expect(await change(client, widgets, cache, holding(1), 'ours')).toEqual(holding(3, after));
  await change(client, widgets, cache, holding(1), 'ours');
  expect(calls.map(({ body }) => body)).toEqual([{ metadata: { resourceVersion: '2', finalizers: after } }]);
});

test('an object that is gone needs no removal, and cannot be added to', async (t) => {
  const { client } = await scriptedServer(t, (call) => call.refuse(404));
  const cache = { get: vi.fn(), observe: vi.fn() };
  await expect(removeFinalizer(client, widgets, cache, holding(1, ['ours']), 'ours')).resolves.toBeDefined();
  await expect(addFinalizer(client, widgets, cache, holding(1), 'ours')).rejects.toMatchObject({ status: 404 });
});
