// Sums vitest's JSON reports into one line. A step that failed without a failing test counts as a failure too.
import { existsSync, readFileSync } from 'node:fs';

const [failedSteps, ...files] = process.argv.slice(2);
const reports = files.filter((file) => existsSync(file)).map((file) => JSON.parse(readFileSync(file, 'utf8')));
const sum = (member) => reports.reduce((total, report) => total + report[member], 0);

const failed = Math.max(sum('numFailedTests'), Number(failedSteps));
const skipped = sum('numPendingTests');
if (skipped > 0) console.log(`${skipped} skipped`);
console.log(`${sum('numPassedTests')} passed, ${failed} failed`);
