import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { SECOND } from '../../model/duration.js';
import { installFromConda } from './conda.js';
import { PROGRAM_NAMES, VERSIONS, type Installation, type Programs } from './names.js';
import { installFromReleases, RELEASE_SITES, type ReleaseSites } from './releases.js';

export interface ProgramSearch {
  binDir?: string | undefined;
  env: NodeJS.ProcessEnv;
  progress: (line: string) => void;
  signal?: AbortSignal;
  sites?: ReleaseSites;
}

/** Takes the first source that has the whole set: the named folder, PATH, the cache, conda-forge, the makers' releases. */
export async function findPrograms(search: ProgramSearch): Promise<Programs> {
  const { env, sites = RELEASE_SITES } = search;
  const binDir = search.binDir ?? env.NODEFLEET_BIN_DIR;
  if (binDir) return requireAll(binDir);

  const path = (env.PATH ?? '').split(delimiter).filter(Boolean);
  // A kubectl that came with the API server matches it; one that is earlier on PATH may be years older.
  const apiServer = which('kube-apiserver', path);
  const cache = join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'nodefleet', `kubernetes-${VERSIONS.kubernetes}`);
  const found = (apiServer && wholeSet([dirname(apiServer), ...path])) ?? wholeSet([cache]);
  if (found) return found;

  const micromamba = which('micromamba', path);
  await fillCache(cache, search, (installation) =>
    micromamba ? installFromConda(micromamba, installation) : installFromReleases(sites, installation),
  );
  return requireAll(cache);
}

/** The cache appears whole or not at all, so that starts may overlap or be interrupted. */
async function fillCache(cache: string, search: ProgramSearch, install: (into: Installation) => Promise<void>) {
  const { progress, signal = new AbortController().signal } = search;
  await mkdir(dirname(cache), { recursive: true });
  const scratch = await mkdtemp(`${cache}.partial-`);
  const into = join(scratch, 'programs');
  await mkdir(into);

  progress(`fetching Kubernetes ${VERSIONS.kubernetes}, etcd and helm into ${cache} (first run only)`);
  const startedAt = Date.now();
  let step = '';
  const ticker = setInterval(() => progress(`  ${step} (${Math.round((Date.now() - startedAt) / SECOND)}s)`), 3000);
  try {
    await install({ into, scratch, signal, report: (now) => (step = now) });
    await rename(into, cache).catch(async () => {
      // Either another start was quicker, or someone removed a part of the cache.
      if (wholeSet([cache])) return;
      await rm(cache, { recursive: true, force: true });
      await rename(into, cache);
    });
  } catch (error) {
    const advice = `To use your own, put ${PROGRAM_NAMES.join(', ')} in a folder and name it in NODEFLEET_BIN_DIR.`;
    throw new Error(`${(error as Error).message.trim()}\n${advice}`, { cause: error });
  } finally {
    clearInterval(ticker);
    await rm(scratch, { recursive: true, force: true });
  }
}

function requireAll(folder: string): Programs {
  const programs = wholeSet([folder]);
  if (programs) return programs;
  throw new Error(`${folder} lacks ${PROGRAM_NAMES.filter((name) => !which(name, [folder])).join(', ')}`);
}

function wholeSet(folders: readonly string[]): Programs | undefined {
  const entries = PROGRAM_NAMES.map((name) => [name, which(name, folders)]);
  return entries.every(([, path]) => path) ? (Object.fromEntries(entries) as Programs) : undefined;
}

function which(name: string, folders: readonly string[]): string | undefined {
  const folder = folders.find((candidate) => isProgram(join(candidate, name)));
  return folder && join(realpathSync(folder), name);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
