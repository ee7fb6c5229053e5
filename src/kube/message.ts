const MAX_LENGTH = 1024;

/** Fits the message of a condition or an Event, in the form in which the API server will give it back. */
export function trimMessage(message: string): string {
  const trimmed = message.length > MAX_LENGTH ? `${message.slice(0, MAX_LENGTH - 1)}…` : message;
  // The server replaces half a surrogate pair, and the message would then look changed for ever.
  return Buffer.from(trimmed).toString();
}
