// npm run bench -- [NAME...] [--catalog FILE] [--pods FILE] [--nodes COUNT] [--minutes COUNT]
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { lonePod, w2, w2Real, w3, w3Real } from './autoscaling/bursts.js';
import { planning } from './autoscaling/planning.js';
import type { Benchmark, Figure } from './benchmark.js';
import { fallback } from './fallback.js';
import { fairness } from './fairness.js';
import { launch } from './launch.js';
import { pools } from './pools.js';
import { quota } from './quota.js';
import { large, scale } from './scale.js';
import { soak } from './soak.js';

const BENCHMARKS: Record<string, Benchmark> = {
  launch,
  planning,
  'lone-pod': lonePod,
  w2,
  'w2-real': w2Real,
  w3,
  'w3-real': w3Real,
  fallback,
  scale,
  fairness,
};

/** These take many minutes each, and run only when named. */
const LONG: Record<string, Benchmark> = { large, pools, quota, soak };
const ALL = { ...BENCHMARKS, ...LONG };

function describe({ what, value, unit, atMost, atLeast }: Figure): string {
  const figure = `${what}: ${Number(value.toPrecision(4))} ${unit}`.trimEnd();
  if (atMost !== undefined) return `${figure} (target: at most ${atMost}${value <= atMost ? '' : ', MISSED'})`;
  if (atLeast !== undefined) return `${figure} (target: at least ${atLeast}${value >= atLeast ? '' : ', MISSED'})`;
  return figure;
}

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

function count(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  return /^[1-9]\d*$/.test(text) ? Number(text) : refuse(`--${flag} takes a whole number above 0`);
}

const text = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { catalog: text, pods: text, nodes: text, minutes: text },
});
const inputs = { ...values, nodes: count('nodes', values.nodes), minutes: count('minutes', values.minutes) };
const unknown = positionals.find((name) => !Object.hasOwn(ALL, name));
if (unknown) refuse(`There is no benchmark ${unknown}. Choose from: ${Object.keys(ALL).join(', ')}`);

const memory = Math.round(totalmem() / 2 ** 30);
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory} GiB, Node.js ${process.version}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  console.log(`\n${name} (load average before it: ${loadavg()[0].toFixed(1)})`);
  for await (const figure of ALL[name](inputs)) console.log(`  ${describe(figure)}`);
}
if (positionals.length === 0) console.log(`\nThe long ones run when named: ${Object.keys(LONG).join(', ')}`);
