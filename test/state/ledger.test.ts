import { describe, expect, it } from 'vitest';
import { ApiError } from '../../src/kube/api-error.js';
import { specForLaunch } from '../../src/planning/fleetnode-spec.js';
import { Ledger } from '../../src/state/ledger.js';
import { fleetObject, offeringOf, poolObject } from '../planning/fixtures.js';

const reserves = specForLaunch(poolObject('web'), fleetObject().spec, offeringOf(), '1.34');
const answer = (status: number) => new ApiError({ status, reason: '', message: 'no' });

describe('Ledger', () => {
  it('reserves in the same tick, for that Fleet alone, until the write is stored', async () => {
    const ledger = new Ledger();
    const written = ledger.write('n', { pool: 'web', reserves, send: () => Promise.resolve() });
    expect([ledger.reservations('prod'), ledger.reservations('other')]).toEqual([[['n', reserves, {}]], []]);
    await written;
    expect(ledger.reservations('prod')).toEqual([]);
  });

  it.each([
    ['a refusal', answer(403), 1],
    ['a server error', answer(504), 2],
    ['a lost connection', new Error('reset'), 2],
  ])('after %s, holds and repeats a write only if it may have been stored', async (_, error, sends) => {
    const ledger = new Ledger();
    let sent = 0;
    const send = () => (++sent === 1 ? Promise.reject(error) : Promise.resolve());
    await expect(ledger.write('n', { pool: 'web', reserves, send })).rejects.toBe(error);
    await ledger.settle('other');
    expect(ledger.reservations('prod')).toHaveLength(sends - 1);
    await ledger.settle('web');
    expect([sent, ledger.reservations('prod')]).toEqual([sends, []]);
  });

  it("reserves all of a large plan at once, and lets another pool's write pass it", async () => {
    const ledger = new Ledger();
    let sent = 0;
    const send = () => new Promise(() => sent++);
    for (let index = 0; index < 200; index++) void ledger.write(`n${index}`, { pool: 'large', reserves, send });
    expect(ledger.reservations('prod')).toHaveLength(200);
    await ledger.write('other', { pool: 'small', reserves, send: () => Promise.resolve() });
    expect(sent).toBe(2);
  });

  it('vouches once that no launch was sent', () => {
    const ledger = new Ledger();
    ledger.noteOrder('n', 'terms');
    expect(['other', 'n', 'n'].map((name) => ledger.takeUnlaunched(name))).toEqual([false, true, false]);
  });
});
