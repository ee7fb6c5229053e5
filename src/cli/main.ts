#!/usr/bin/env node
// Commands import what is slow to load only when they run, so that --help answers at once.
import { Command } from 'commander';
import { messageOf } from '../model/problem.js';
import { EXIT } from './exit.js';
import { addOfferingsCommand } from './offerings.js';
import { addOperatorCommand } from './operator.js';
import { printable } from './output.js';
import { addPlanCommand } from './plan.js';
import { addSandboxCommand } from './sandbox.js';
import { addStatusCommand } from './status.js';
import { VERSION } from './version.js';

if (process.env.NODEFLEET_LOOPBACK_ONLY === 'true')
  (await import('../sandbox/loopback-guard.js')).installLoopbackGuard();

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? undefined : EXIT.failed),
);

const program = new Command('nodefleet')
  .description(
    'Buys the cheapest machines that fit, joins them to Kubernetes, and changes them without taking a workload down.',
  )
  .version(VERSION)
  .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT.failed));
addOperatorCommand(program);
addStatusCommand(program);
addPlanCommand(program);
addOfferingsCommand(program);
addSandboxCommand(program);

try {
  // kubectl's users write -o=json.
  await program.parseAsync(process.argv.flatMap((word) => /^(-[fo])=(.*)/.exec(word)?.slice(1) ?? word));
} catch (error) {
  for (const line of messageOf(error).split('\n')) console.error(`nodefleet: ${printable(line)}`);
  process.exit(EXIT.failed);
}
