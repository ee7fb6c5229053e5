import { defaultOf, flagOf, variableOf } from '../../src/cli/settings.js';
import { operatorSettings } from '../../src/operator/settings.js';
import { GAUGES, Metrics } from '../../src/telemetry/metrics.js';
import { code, table } from './markdown.js';

export function flagTable(): string {
  const rows = Object.entries(operatorSettings.shape).map(([key, field]) => {
    const [fallback, meaning = ''] = [defaultOf(field), field.description];
    if (fallback === true) return [code(`--no-${flagOf(key)}`), code(`${variableOf(key)}=false`), '', meaning];
    const shown = fallback === undefined || fallback === '' ? '' : code(fallback);
    return [code(`--${flagOf(key)}`), code(variableOf(key)), shown, meaning];
  });
  return table(['Flag', 'Variable', 'Default', 'Meaning'], rows);
}

interface Metric {
  name: string;
  type: string;
  help: string;
  labelNames: string[];
}

export function allMetrics(): Metric[] {
  const gauges = Object.entries(GAUGES).map(([name, gauge]) => ({
    ...gauge,
    name: `nodefleet_${name}`,
    type: 'gauge',
  }));
  return [...gauges, ...(Object.values(new Metrics()) as Metric[])];
}

export function metricTable(): string {
  return table(
    ['Metric', 'Type', 'Labels', 'Meaning'],
    allMetrics().map(({ name, type, labelNames, help }) => [code(name), type, labelNames.map(code).join(', '), help]),
  );
}
