import type { Command } from 'commander';
import type { Objects } from '../operator/read-objects.js';
import { stopSignal } from './exit.js';
import { type Format, kubeconfigOption, outputOption } from './output.js';

const CLEAR_SCREEN = '\u001B[2J\u001B[H';

export function addStatusCommand(program: Command): void {
  program
    .command('status')
    .description('show Fleets, pools and nodes as a tree, with their cost and what each waits on')
    .option('-w, --watch', 'print again at each change, until Ctrl-C')
    .addOption(outputOption())
    .addOption(kubeconfigOption())
    .action(status);
}

async function status({
  watch = false,
  output,
  kubeconfig,
}: {
  watch?: boolean;
  output: Format;
  kubeconfig?: string;
}): Promise<void> {
  const { statusReport, statusText } = await import('./status-report.js');
  const { readObjects } = await import('../operator/read-objects.js');
  let shown = '';
  const print = (objects: Objects) => {
    const report = statusReport(objects);
    // A watch prints one JSON document a line.
    const text = output === 'json' ? JSON.stringify(report, undefined, watch ? 0 : 2) : statusText(report);
    if (text === shown) return;
    const between = output === 'text' && watch ? (process.stdout.isTTY ? CLEAR_SCREEN : shown && '\n') : '';
    console.log(between + text);
    shown = text;
  };
  await readObjects(kubeconfig, print, watch ? stopSignal() : undefined);
}
