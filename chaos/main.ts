// npm run chaos -- --seed N [--seeds COUNT] [--faults COUNT] [--cloud NAME...] [--lease SECONDS] [--break PROMISE] [--keep]
import { Command, InvalidArgumentError, Option } from 'commander';
import { installLoopbackGuard } from '../src/sandbox/loopback-guard.js';
import { findPrograms } from '../src/sandbox/programs/find.js';
import { BREAKS } from './breaks.js';
import { titleOf } from './checker/promises.js';
import { CLOUDS } from './clouds.js';
import { type Outcome, runSeed } from './run.js';

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const program = new Command('npm run chaos --')
  .description('strikes a sandbox with faults, and checks that the operator keeps its promises')
  .requiredOption('--seed <number>', 'what fixes the edits and faults', wholeNumber)
  .option('--seeds <count>', 'how many seeds to run, from that one up', wholeNumber, 1)
  .option('--faults <count>', 'how many faults to inject in each', wholeNumber, 78)
  .addOption(new Option('--cloud <name...>', 'only these clouds').choices(CLOUDS.map(({ name }) => name)))
  .addOption(
    new Option('--break <promise>', 'run an operator that breaks it, and succeed if that is caught').choices(
      Object.keys(BREAKS),
    ),
  )
  .option('--lease <seconds>', "the operator's Lease; an overloaded computer needs a longer one", wholeNumber, 10)
  .option('--keep', 'keep the timeline and the logs of a seed that passes, too')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse();
const options = program.opts<{
  seed: number;
  seeds: number;
  faults: number;
  lease: number;
  cloud?: string[];
  break?: string;
  keep?: boolean;
}>();
const clouds = CLOUDS.filter(({ name }) => options.cloud?.includes(name) ?? true);
if (clouds.every(({ groups }) => groups))
  program.error('error: --cloud needs a VM cloud too, for the pools that never join');
if (options.seeds === 0 || options.lease === 0) program.error('error: --seeds and --lease must be at least 1');
const promise = Number(options.break);
const broken = BREAKS[promise];

// The programs may have to be downloaded. After that, nothing leaves loopback.
await findPrograms({ env: process.env, progress: console.error });
installLoopbackGuard();

if (broken) console.log(`This operator ${broken.does}, which breaks ${titleOf(promise)}.`);
const outcomes: Outcome[] = [];
for (let seed = options.seed; seed < options.seed + options.seeds; seed++) {
  const startedAt = Date.now();
  const outcome = await runSeed({ ...options, seed, clouds, broken });
  const { findings, struck, launched, advice, report } = outcome;
  const passed = broken ? findings.some((finding) => finding.promise === promise) : findings.length === 0;
  const verdict = broken ? (passed ? 'caught' : 'NOT CAUGHT') : passed ? 'every promise kept' : 'FAILED';
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  console.log(
    `Seed ${seed}: ${verdict}. ${struck.length} of ${options.faults} faults struck; ${launched} machines, ${advice} calls for a person, ${seconds} s.`,
  );
  if (report) console.log(report);
  if (!passed) process.exitCode = 1;
  outcomes.push(outcome);
}

const struck = outcomes.flatMap((outcome) => outcome.struck).sort();
const counts = [...new Set(struck)].map((kind) => `${kind} ${struck.filter((each) => each === kind).length}`);
console.log(`${struck.length} faults struck on ${clouds.map(({ name }) => name).join(', ')}: ${counts.join(', ')}.`);
