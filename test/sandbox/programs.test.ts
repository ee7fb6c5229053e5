import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { findPrograms } from '../../src/sandbox/programs/find.js';
import { KUBERNETES_PROGRAMS, PROGRAM_NAMES, VERSIONS } from '../../src/sandbox/programs/names.js';
import { scratchFolder } from '../support/scratch.js';

const sha256 = (content) => createHash('sha256').update(content).digest('hex');
const script = (name) => `#!/bin/sh\necho ${name}\n`;

function folderWith(names: readonly string[], content = script) {
  const folder = scratchFolder();
  for (const name of names) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content(name), { mode: 0o755 });
  }
  return folder;
}

function releasedFiles() {
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  const archive = (member, name) =>
    execFileSync('tar', ['-czf', '-', '-C', folderWith([member], () => script(name)), member]);
  const files = new Map<string, string | Buffer>();
  for (const name of KUBERNETES_PROGRAMS) {
    const path = `/v${VERSIONS.kubernetes}/bin/linux/${arch}/${name}`;
    files.set(path, script(name)).set(`${path}.sha256`, sha256(script(name)));
  }
  const etcdName = `etcd-v${VERSIONS.etcd}-linux-${arch}`;
  const etcd = archive(`${etcdName}/etcd`, 'etcd');
  files.set(`/v${VERSIONS.etcd}/${etcdName}.tar.gz`, etcd);
  files.set(`/v${VERSIONS.etcd}/SHA256SUMS`, `${sha256('')}  other.zip\n${sha256(etcd)}  ${etcdName}.tar.gz\n`);
  const helmName = `helm-v${VERSIONS.helm}-linux-${arch}.tar.gz`;
  const helm = archive(`linux-${arch}/helm`, 'helm');
  return files.set(`/${helmName}`, helm).set(`/${helmName}.sha256sum`, `${sha256(helm)}  ${helmName}\n`);
}

let files: ReturnType<typeof releasedFiles>;
let cache: string;
let find: (env?: object, binDir?: string) => ReturnType<typeof findPrograms>;

beforeEach(async () => {
  files = releasedFiles();
  cache = scratchFolder();
  const server = createServer(({ url = '' }, response) =>
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const sites = { kubernetes: site, etcd: site, helm: site };
  find = (env, binDir) => findPrograms({ binDir, env: { XDG_CACHE_HOME: cache, ...env }, sites, progress: () => {} });
});

test('a named folder comes first, and must have every program', async () => {
  const [named, other] = [folderWith(PROGRAM_NAMES), folderWith(PROGRAM_NAMES)];
  expect((await find({ PATH: other, NODEFLEET_BIN_DIR: named })).etcd).toBe(join(named, 'etcd'));
  expect((await find({ NODEFLEET_BIN_DIR: other }, named)).etcd).toBe(join(named, 'etcd'));
  await expect(find({ PATH: other }, folderWith(KUBERNETES_PROGRAMS))).rejects.toThrow('lacks etcd, helm');
});

test("on PATH, the API server's own kubectl wins over an earlier one", async () => {
  const [system, kubernetes] = [folderWith(['kubectl', 'helm', 'etcd']), folderWith(KUBERNETES_PROGRAMS)];
  const programs = await find({ PATH: `${system}:${kubernetes}` });
  expect(programs).toMatchObject({ kubectl: join(kubernetes, 'kubectl'), helm: join(system, 'helm') });
});

test('micromamba is used when PATH has only some of the programs', async () => {
  const install = `#!/bin/sh\nwhile [ "$1" != --prefix ]; do shift; done\nmkdir "$2" && cp -R '${folderWith(PROGRAM_NAMES, () => 'from conda')}' "$2/bin"`;
  const programs = await find({ PATH: folderWith(['micromamba', 'kubectl'], () => install) });
  expect(readFileSync(programs.kubectl, 'utf8')).toBe('from conda');
});

describe.runIf(process.platform === 'linux')('releases', () => {
  test('are downloaded by overlapping starts, and then come from the cache', async () => {
    const [programs, again] = await Promise.all([find(), find()]);
    expect(again).toEqual(programs);
    for (const name of PROGRAM_NAMES) expect(execFileSync(programs[name]).toString()).toBe(`${name}\n`);
    expect(readdirSync(join(cache, 'nodefleet'))).toHaveLength(1);

    rmSync(programs.etcd);
    await find();
    files.clear();
    expect(await find()).toEqual(programs);
  });

  test.for([
    [/kube-scheduler$/, 'tampered', 'does not match its checksum'],
    [/etcd.*tar\.gz$/, 'tampered', 'does not match its checksum'],
    [/sha256sum$/, '<html>', 'has no checksum'],
    [/kubectl$/, undefined, 'status 404'],
  ] as const)('leave nothing in the cache when %s is %s', async ([pattern, content, message]) => {
    const path = [...files.keys()].find((key) => pattern.test(key)) ?? '';
    if (content) files.set(path, content);
    else files.delete(path);
    await expect(find()).rejects.toThrow(message);
    expect(readdirSync(join(cache, 'nodefleet'))).toEqual([]);
  });
});
