// Finds and reads what -f names, as kubectl does.
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { messageOf } from '../model/problem.js';
import { MIB } from '../model/quantity.js';

export const MOST_INPUT_MIB = 8;

export interface Source {
  name: string;
  text: string;
}

export async function readSources(paths: readonly string[], recursive: boolean): Promise<Source[]> {
  const files = await Promise.all(paths.map((path) => filesAt(path, recursive).catch(cannotRead(path))));
  const sources: Source[] = [];
  let room = MOST_INPUT_MIB * MIB;
  for (const file of new Set(files.flat())) {
    const name = file === '-' ? 'standard input' : file;
    const bytes = await readUpTo(file === '-' ? process.stdin : createReadStream(file), room).catch(cannotRead(name));
    room -= bytes.length;
    try {
      sources.push({ name, text: new TextDecoder('utf-8', { fatal: true }).decode(bytes) });
    } catch {
      throw new Error(`${name}: it is not text in UTF-8; save it with that encoding`);
    }
  }
  return sources;
}

async function filesAt(path: string, recursive: boolean): Promise<string[]> {
  if (path === '-' || !(await stat(path)).isDirectory()) return [path];
  const entries = await readdir(path, { recursive, withFileTypes: true });
  const files = entries.filter((entry) => !entry.isDirectory() && /\.(ya?ml|json)$/.test(entry.name));
  if (files.length > 0) return files.map((entry) => join(entry.parentPath, entry.name)).sort();
  throw new Error(`it holds no .yaml, .yml or .json file${recursive ? '' : '; -R looks in its folders too'}`);
}

/** A pipe has no size to ask for, so reading stops at the limit. */
async function readUpTo(stream: AsyncIterable<Buffer>, room: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > room) throw new Error(`the input is larger than the limit of ${MOST_INPUT_MIB} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

const cannotRead = (name: string) => (error: NodeJS.ErrnoException) => {
  throw new Error(`${name}: ${getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? messageOf(error)}`);
};
