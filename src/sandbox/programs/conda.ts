import { execFile } from 'node:child_process';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PROGRAM_NAMES, VERSIONS, type Installation } from './names.js';

export async function installFromConda(micromamba: string, { into, scratch, signal, report }: Installation) {
  report('installing from conda-forge');
  const prefix = join(scratch, 'conda');
  const packages = [
    `kubernetes-server=${VERSIONS.kubernetes}`,
    `kubernetes-client=${VERSIONS.kubernetes}`,
    'kubernetes-helm',
    'etcd',
  ];
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge', ...packages];
  await promisify(execFile)(micromamba, args, { signal });
  // These are Go programs, which need nothing else from the environment.
  await Promise.all(PROGRAM_NAMES.map((name) => copyFile(join(prefix, 'bin', name), join(into, name))));
}
