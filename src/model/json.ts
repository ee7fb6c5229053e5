/** Undefined when the text is not JSON. The parser's own message quotes its input, which may be a secret. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
