const MOST_REMEMBERED = 20_000;

/** Gives equal values one shared copy. Sharing only saves memory, so it is safe to forget them all when there are many. */
export function interner<In, Out>(build: (value: In, json: string) => Out): (value: In) => Out {
  const copies = new Map<string, Out>();
  return (value) => {
    const json = JSON.stringify(value);
    const known = copies.get(json);
    if (known !== undefined) return known;
    if (copies.size >= MOST_REMEMBERED) copies.clear();
    const copy = build(value, json);
    copies.set(json, copy);
    return copy;
  };
}
