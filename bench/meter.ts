// What the operator's process uses, as a Prometheus that scrapes it and as Linux see it.
import { readFileSync } from 'node:fs';
import { SECOND } from '../src/model/duration.js';
import type { Rig } from './rig.js';

const SCRAPE_MS = 15 * SECOND;

/** Every series and its value. */
export async function scrape({ port }: Rig['operator']): Promise<Map<string, number>> {
  const lines = (await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).split('\n');
  const samples = lines.filter((line) => /^\w/.test(line)).map((line) => line.split(/ (?=\S+$)/));
  return new Map(samples.map(([series, value]) => [series, Number(value)]));
}

export function startMeter(operator: Rig['operator']) {
  let longestStallMs = 0;
  async function read(): Promise<Map<string, number>> {
    const series = await scrape(operator);
    // Each scrape starts this maximum afresh.
    longestStallMs = Math.max(longestStallMs, (series.get('nodejs_eventloop_lag_max_seconds') ?? NaN) * SECOND);
    return series;
  }
  const timer = setInterval(() => void read().catch(() => undefined), SCRAPE_MS).unref();
  void operator.exited.then(() => clearInterval(timer));

  /** All since the operator started. It rejects if the operator has ended, as it does on losing its Lease. */
  return async () => {
    const series = await read();
    const peakKiB = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${operator.pid}/status`, 'utf8'))?.[1];
    return {
      cpuSeconds: series.get('process_cpu_seconds_total') ?? NaN,
      peakMiB: Number(peakKiB) / 1024,
      longestStallMs,
      leasesLost: 1 - (series.get('nodefleet_leader') ?? 0),
    };
  };
}
