import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCatalog } from '../../src/sandbox/cloud/catalog.js';
import { scratchFolder } from '../support/scratch.js';
import { ROW } from './fixtures.js';

function read(text: string) {
  const path = join(scratchFolder(), 'catalog.json');
  writeFileSync(path, text);
  return readCatalog(path, ['acme']);
}

test('a byte order mark, CRLF, capitals and extra fields change nothing', async () => {
  const text = JSON.stringify([{ ...ROW, cloud: 'Acme', source: 'a price list' }], undefined, 2).replaceAll(
    '\n',
    '\r\n',
  );
  expect(await read(`\uFEFF${text}`)).toEqual([ROW]);
});

test.for([
  ['[{', 'as JSON'],
  [JSON.stringify([{ ...ROW, cloud: 'acne' }]), 'no row whose cloud is acme'],
  ['[]', 'at least one row'],
  [JSON.stringify([ROW, { ...ROW, cpu: '2' }]), 'row 2, cpu'],
  [JSON.stringify([ROW, ROW]), 'row 2: acme small north on-demand is listed twice'],
])('a bad catalog %# is refused with its cause', async ([text, message]) => {
  await expect(read(text)).rejects.toThrow(message);
});
