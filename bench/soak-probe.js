// Loaded into the operator for a soak. Node.js lists no timer that is unref'd, so they are counted as they come and go.
import { createHook } from 'node:async_hooks';

const timers = new Set();
createHook({
  init(id, type) {
    if (type === 'Timeout') timers.add(id);
  },
  destroy: (id) => void timers.delete(id),
}).enable();

process.on('SIGUSR2', () => {
  globalThis.gc();
  console.log(JSON.stringify({ msg: 'probe', heapBytes: process.memoryUsage().heapUsed, timers: timers.size }));
});
