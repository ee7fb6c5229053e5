import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { Json } from './raw-api.js';
import { ROOT } from './run.js';

/** Paths are relative to the project's root. */
export const readText = (path: string) => readFileSync(join(ROOT, path), 'utf8');

export const filesUnder = (folder: string, pattern: RegExp) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .map((path) => join(folder, path))
    .filter((path) => pattern.test(path));

/** Read as kubectl does, to which an unquoted `on` or `no` is a boolean. */
export const objectsIn = (yaml: string): Json[] =>
  parseAllDocuments(yaml, { version: '1.1' }).flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS() ?? [];
  });

/** The YAML blocks that hold whole objects. The rest, such as a few lines of a spec, only have to parse. */
export function manifestsOfPage(path: string): string[] {
  const blocks = [...readText(path).matchAll(/^( *)```ya?ml\n([^]*?)^\1```/gm)];
  return blocks
    .map(([, indent, block]) => block.replaceAll(new RegExp(`^${indent}`, 'gm'), ''))
    .filter((block) => objectsIn(block).some(({ apiVersion }) => apiVersion));
}
