// Turns a schema of settings into flags, each with a NODEFLEET_* variable.
import { type Command, Option } from 'commander';
import { z } from 'zod';

export const flagOf = (key: PropertyKey) => String(key).replaceAll(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
export const variableOf = (key: PropertyKey) => `NODEFLEET_${flagOf(key).replaceAll('-', '_').toUpperCase()}`;

export const defaultOf = (field: z.ZodType): unknown =>
  field instanceof z.ZodDefault || field instanceof z.ZodPrefault ? field.def.defaultValue : undefined;

export function addSettings(command: Command, schema: z.ZodObject<Record<string, z.ZodType>>): Command {
  for (const [key, field] of Object.entries(schema.shape)) {
    const fallback = defaultOf(field);
    const shown =
      (typeof fallback === 'string' && fallback) || typeof fallback === 'number' ? ` (default: ${fallback})` : '';
    const flags = fallback === true ? `--no-${flagOf(key)}` : `--${flagOf(key)} <value>`;
    command.addOption(
      new Option(flags, `${field.description}${shown} (env: ${variableOf(key)}${fallback === true ? '=false' : ''})`),
    );
  }
  return command;
}

/** A flag wins over its variable. An empty variable counts as unset. */
export function readSettings<S extends z.ZodObject>(command: Command, schema: S): z.output<S> {
  const given = Object.keys(schema.shape).map((key) => {
    const value: unknown =
      command.getOptionValueSource(key) === 'cli'
        ? command.getOptionValue(key)
        : process.env[variableOf(key)] || undefined;
    return [key, value];
  });
  const parsed = schema.safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(
    ({ path: [key = ''], message }) => `--${flagOf(key)} (${variableOf(key)}): ${message}`,
  );
  throw new Error([...new Set(faults)].join('\n'));
}
