export type Indexes<T, Index extends string> = Record<Index, (object: T) => string | undefined>;

interface IndexState<T> {
  valueOf: (object: T) => string | undefined;
  buckets: Map<string, Map<string, T>>;
}

/** Objects by key, and by the value of each index. */
export class Store<T extends object, Index extends string> {
  readonly #objects = new Map<string, T>();
  readonly #indexes = new Map<string, IndexState<T>>();

  constructor(indexes?: Indexes<T, Index>) {
    for (const [name, valueOf] of Object.entries<IndexState<T>['valueOf']>(indexes ?? {})) {
      this.#indexes.set(name, { valueOf, buckets: new Map() });
    }
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  keys(): string[] {
    return [...this.#objects.keys()];
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  byIndex(index: Index, value: string): T[] {
    return [...(this.#indexes.get(index)?.buckets.get(value)?.values() ?? [])];
  }

  /** `undefined` removes the key. */
  set(key: string, object: T | undefined): void {
    const previous = this.#objects.get(key);
    for (const { valueOf, buckets } of this.#indexes.values()) {
      const from = previous && valueOf(previous);
      const to = object && valueOf(object);
      if (from !== undefined && from !== to) {
        const bucket = buckets.get(from);
        bucket?.delete(key);
        if (bucket?.size === 0) buckets.delete(from);
      }
      if (object && to !== undefined) buckets.set(to, (buckets.get(to) ?? new Map<string, T>()).set(key, object));
    }
    if (object) this.#objects.set(key, object);
    else this.#objects.delete(key);
  }
}
