// Ends a CI run: each failure again, since a long log buries them, and then the count in one line.
import { existsSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';

const MESSAGE_LENGTH = 1500;

const [failedSteps, ...files] = process.argv.slice(2);
const reports = files.filter((file) => existsSync(file)).map((file) => JSON.parse(readFileSync(file, 'utf8')));
const sum = (member) => reports.reduce((total, report) => total + report[member], 0);

for (const { name, status, message, assertionResults } of reports.flatMap(({ testResults }) => testResults)) {
  const show = (what, why) => console.log(`FAILED ${relative('.', name)}: ${what}\n${why.slice(0, MESSAGE_LENGTH)}`);
  const failures = assertionResults.filter((test) => test.status === 'failed');
  for (const { fullName, failureMessages } of failures) show(fullName, failureMessages.join('\n'));
  if (status === 'failed' && failures.length === 0) show('outside its tests', message);
}

// A step can fail without a failing test.
const failed = Math.max(sum('numFailedTests'), Number(failedSteps));
const skipped = sum('numPendingTests');
if (skipped > 0) console.log(`${skipped} skipped`);
console.log(`${sum('numPassedTests')} passed, ${failed} failed`);
