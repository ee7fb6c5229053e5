// One seed, from an empty sandbox to the verdict.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startSandbox } from '../src/sandbox/sandbox.js';
import { NODEFLEET } from '../test/support/run.js';
import { type Break, brokenBuild } from './breaks.js';
import { check, type Finding, titleOf } from './checker/promises.js';
import type { ChaosCloud } from './clouds.js';
import { converge, rest, setUp, tearDown, Unsettled } from './phases.js';
import { Random } from './random.js';
import { storm } from './storm.js';
import { type Line, timeline } from './timeline.js';
import { World } from './world.js';

const BOOT_MS = 600;
const FINDINGS_SHOWN = 10;
const LINES_SHOWN = 40;

export interface RunOptions {
  seed: number;
  faults: number;
  clouds: readonly ChaosCloud[];
  /** In seconds. */
  lease: number;
  broken?: Break;
  /** Keeps the run's folder even if nothing is found. */
  keep?: boolean;
}

export interface Outcome {
  findings: Finding[];
  /** The kinds of the faults that struck. */
  struck: string[];
  /** How often the status asked for a person. */
  advice: number;
  launched: number;
  report: string;
}

export async function runSeed({ seed, faults, clouds, lease, broken, keep }: RunOptions): Promise<Outcome> {
  const startedAt = Date.now();
  const dir = mkdtempSync(join(tmpdir(), `nodefleet-chaos-${seed}-`));
  const sandbox = await startSandbox({
    dir: join(dir, 'sandbox'),
    nodefleet: broken ? brokenBuild(dir, broken) : NODEFLEET,
    env: process.env,
    progress: console.error,
    unthrottled: true,
    auditBodies: true,
    bootDelayMs: BOOT_MS,
    heartbeatMs: 60_000,
  });
  const world = new World(sandbox, clouds, lease);
  const random = new Random(seed);
  const findings: Finding[] = [];
  try {
    await setUp(world, random.fork('start'));
    await storm(world, random, faults);
    // What is broken by now would only make the rest wait in vain.
    if (check(world.evidence()).length === 0) {
      await converge(world);
      await rest(world);
      await tearDown(world, random.fork('end'));
    }
  } catch (error) {
    findings.push(
      ...(error instanceof Unsettled
        ? error.findings
        : [{ promise: 0, at: Date.now(), about: [], what: String(error) }]),
    );
  } finally {
    await sandbox.stop();
  }

  const evidence = world.evidence();
  writeFileSync(join(dir, 'evidence.json'), JSON.stringify(evidence));
  findings.unshift(...check(evidence).sort((a, b) => a.at - b.at));
  const lines = timeline(world.acts, evidence);
  const print = ({ at, text }: Line) => `${((at - startedAt) / 1000).toFixed(2).padStart(8)} ${text}`;
  const report = findings
    .slice(0, FINDINGS_SHOWN)
    .map(({ at, promise, what }) => print({ at, text: `${titleOf(promise)}: ${what}` }));
  const [first] = findings;
  if (first && !broken) {
    const bears = ({ at, text, general }: Line) =>
      at <= first.at + 1000 && (general || first.about.some((name) => text.includes(name)));
    // The findings come last, where a log that is cut short still has them.
    report.unshift(
      'What led to the first finding:',
      ...lines.filter(bears).slice(-LINES_SHOWN).map(print),
      'Findings:',
    );
  }
  if (keep || (first && !broken)) {
    writeFileSync(join(dir, 'timeline.txt'), lines.map(print).join('\n'));
    report.push(`The whole timeline and the logs are in ${dir}`);
  } else rmSync(dir, { recursive: true, force: true });

  return {
    findings,
    struck: world.acts.filter(({ struck }) => struck?.()).map(({ kind }) => kind),
    advice: world.acts.filter(({ kind }) => kind === 'advice').length,
    launched: evidence.lives.filter(({ foreign }) => !foreign).length,
    report: report.join('\n'),
  };
}
