import { Option } from 'commander';

export type Format = 'text' | 'json';

export const outputOption = () =>
  new Option('-o, --output <format>', 'how to print').choices(['text', 'json']).default('text');
export const kubeconfigOption = () =>
  new Option('--kubeconfig <file>', 'a kubeconfig file (default: KUBECONFIG or ~/.kube/config)');

/** Text from users and clouds must not be able to steer the terminal. */
export function printable(text: string): string {
  return text.replaceAll(/[\p{Cc}\p{Bidi_Control}]/gu, ' ');
}

/** Lines with their columns aligned. A row's last cell is never padded, so it can be a long message. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    row.slice(0, -1).forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return rows.map((row) => printable(row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')).trimEnd());
}
