import { parseQuantity } from './quantity.js';

/** Whole amounts by resource name, as the scheduler counts them: `cpu` in thousandths, and the rest in units. */
export type Resources = Record<string, number>;

export function parseResources(quantities: Readonly<Record<string, string | number | undefined>> = {}): Resources {
  const whole = (name: string, amount: number) => Math.ceil((name === 'cpu' ? amount * 1000 : amount) - 1e-6) || 0;
  return Object.fromEntries(
    Object.entries(quantities).map(([name, quantity]) => [name, whole(name, parseQuantity(quantity))]),
  );
}

function combine(all: readonly Resources[], merge: (a: number, b: number) => number): Resources {
  const result: Resources = {};
  for (const resources of all)
    for (const [name, amount] of Object.entries(resources)) result[name] = merge(result[name] ?? 0, amount);
  return result;
}

export const sumOf = (...all: Resources[]) => combine(all, (a, b) => a + b);
export const largestOf = (...all: Resources[]) => combine(all, Math.max);
