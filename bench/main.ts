// npm run bench -- [NAME...] [--catalog FILE] [--pods FILE]
import { availableParallelism, cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { lonePod, w2, w2Real, w3, w3Real } from './autoscaling/bursts.js';
import { planning } from './autoscaling/planning.js';
import type { Benchmark, Figure } from './benchmark.js';
import { fallback } from './fallback.js';
import { launch } from './launch.js';

const BENCHMARKS: Record<string, Benchmark> = {
  launch,
  planning,
  'lone-pod': lonePod,
  w2,
  'w2-real': w2Real,
  w3,
  'w3-real': w3Real,
  fallback,
};

function describe({ what, value, unit, atMost, atLeast }: Figure): string {
  const figure = `${what}: ${Number(value.toPrecision(4))} ${unit}`.trimEnd();
  if (atMost !== undefined) return `${figure} (target: at most ${atMost}${value <= atMost ? '' : ', MISSED'})`;
  if (atLeast !== undefined) return `${figure} (target: at least ${atLeast}${value >= atLeast ? '' : ', MISSED'})`;
  return figure;
}

const { values: inputs, positionals } = parseArgs({
  allowPositionals: true,
  options: { catalog: { type: 'string' }, pods: { type: 'string' } },
});
const unknown = positionals.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) {
  console.error(`There is no benchmark ${unknown}. Choose from: ${Object.keys(BENCHMARKS).join(', ')}`);
  process.exit(2);
}

const memory = Math.round(totalmem() / 2 ** 30);
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory} GiB, Node.js ${process.version}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  console.log(`\n${name}`);
  for await (const figure of BENCHMARKS[name](inputs)) console.log(`  ${describe(figure)}`);
}
