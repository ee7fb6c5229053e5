// The packing problem in plain numbers. Vectors of one problem have the same dimensions.

export interface Item {
  count: number;
  size: readonly number[];
  /** Which of a bin's `admits` applies to it. */
  group: number;
  /** It may enter a bin only while each of these counters is at most the given number. */
  ceilings: readonly (readonly [counter: number, most: number])[];
  /** The counters that it adds one to. */
  counters: readonly number[];
}

export interface Bin {
  price: number;
  capacity: readonly number[];
  admits: readonly boolean[];
  /** What one such bin takes from each quota. */
  draws: readonly number[];
}

export interface PackingProblem<I extends Item, B extends Bin> {
  items: readonly I[];
  bins: readonly B[];
  quotas: readonly number[];
}

/** Some items that share a bin. */
export type Pattern<I extends Item> = Map<I, number>;

export interface Packed<I extends Item, B extends Bin> {
  bin: B;
  pattern: Pattern<I>;
  times: number;
}

/** An item while it is being packed. */
export interface Stock<I extends Item> {
  item: I;
  left: number;
  /** What one is thought to add to the bill. */
  value: number;
}
