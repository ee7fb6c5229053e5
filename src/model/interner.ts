/** Gives equal values one shared copy, for as long as anything holds it. */
export function interner<In, Out extends object>(build: (value: In, json: string) => Out): (value: In) => Out {
  const copies = new Map<string, WeakRef<Out>>();
  const collected = new FinalizationRegistry<string>((json) => copies.get(json)?.deref() ?? copies.delete(json));
  return (value) => {
    const json = JSON.stringify(value);
    const known = copies.get(json)?.deref();
    if (known) return known;
    const copy = build(value, json);
    copies.set(json, new WeakRef(copy));
    collected.register(copy, json);
    return copy;
  };
}
