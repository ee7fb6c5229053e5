import { expect, test } from 'vitest';
import { createLogger } from '../../src/telemetry/logger.js';

test('lines are JSON with level names, and an error shows nothing that was attached to it', () => {
  const lines = [];
  const logger = createLogger('info', { write: (line) => lines.push(line) });
  const request = { headers: { authorization: 'hunter2' } };
  const error = Object.assign(new TypeError('refused', { cause: request }), { request });
  logger.debug('hidden');
  logger.child({ pool: 'a' }).warn({ err: error }, 'Failed');
  logger.error({ err: request }, 'Failed');
  expect(JSON.parse(lines[0])).toEqual({
    level: 'warn',
    time: expect.stringMatching(/Z$/),
    pool: 'a',
    msg: 'Failed',
    err: { type: 'TypeError', message: 'refused', stack: error.stack },
  });
  expect(lines).toHaveLength(2);
  expect(lines.join()).not.toContain('hunter2');
});
