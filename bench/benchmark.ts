/** What a benchmark may be given. Each also runs without any. */
export interface Inputs {
  /** A catalog file, as `nodefleet sandbox up --catalog` takes. */
  catalog?: string;
  /** A CSV file of pod requests. */
  pods?: string;
  /** Another size, or another length, for a long benchmark. */
  nodes?: number;
  minutes?: number;
}

export interface Figure {
  what: string;
  value: number;
  unit: string;
  /** The target, where there is one. */
  atMost?: number;
  atLeast?: number;
}

export type Benchmark = (inputs: Inputs) => AsyncIterable<Figure>;

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}
