// Operators that break a promise on purpose, to show that the checker can fail. Each is an altered copy of the build.
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../test/support/run.js';

export interface Break {
  does: string;
  /** Each pattern must be in the build. It is replaced wherever it is. */
  changes: [pattern: RegExp, replacement: string][];
}

export const BREAKS: Record<number, Break> = {
  1: {
    does: 'takes a VM as gone without removing it',
    changes: [[/await access\.account\.provider\.terminate\(instance\);/g, 'return { gone: true };']],
  },
  2: {
    does: "takes any installation's tag for its own",
    changes: [
      [/tags\[TAGS\.installation\] === [\w.#]+/g, 'tags[TAGS.installation] !== undefined'],
      [/tags\[TAGS\.installation\] !== (?!undefined)[\w.#]+/g, 'tags[TAGS.installation] === undefined'],
      [/`\$\{TAGS\.installation\}=\$\{this\.#installation\}`/g, 'TAGS.installation'],
    ],
  },
  3: {
    does: 'takes a machine for gone when a list fails or leaves it out',
    changes: [
      [/if \(known === 'gone'\)/g, 'if (true)'],
      [/if \(cloud === 'gone' && kubernetes === 'ready'\)/g, 'if (false)'],
      [/if \(cloud === 'unreadable' \|\| /g, "if (cloud === 'unreadable' && everRan) return 'MISSING';\nif ("],
    ],
  },
  4: {
    does: 'evicts nothing',
    changes: [[/const remaining = pods\.filter\(\(pod\) => holdsDrain\(pod, state\)\);/g, 'const remaining = [];']],
  },
  5: {
    does: "leaves a Fleet's other pools out of its totals",
    changes: [
      [/fleetAllowance\(fleet, spending\)\]/g, 'fleetAllowance(fleet, spending.filter((each) => each.pool === name))]'],
    ],
  },
};

/** Copies the build into `dir`, breaks it, and returns its command. */
export function brokenBuild(dir: string, { changes }: Break): [string, string] {
  const dist = join(dir, 'dist');
  cpSync(join(ROOT, 'dist'), dist, { recursive: true });
  for (const name of ['node_modules', 'package.json', 'config', 'deploy'])
    symlinkSync(join(ROOT, name), join(dir, name));
  const files = readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.js'));
  for (const [pattern, replacement] of changes) {
    const matching = files
      .map((file) => join(dist, file))
      .filter((path) => readFileSync(path, 'utf8').search(pattern) >= 0);
    if (matching.length === 0) throw new Error(`the build no longer has ${pattern.source}`);
    for (const path of matching) writeFileSync(path, readFileSync(path, 'utf8').replaceAll(pattern, replacement));
  }
  return [process.execPath, join(dist, 'cli/main.js')];
}
