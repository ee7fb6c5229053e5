import { parse } from 'yaml';
import { z } from 'zod';
import { JoinProblem } from './kubelet-config.js';

export const JOIN_SCRIPT = '/etc/nodefleet/join.sh';
/** Where it exists, the machine asks its cloud for the Node's name. */
export const NODE_NAME_SCRIPT = '/etc/nodefleet/node-name.sh';

const writtenFile = z.object({ path: z.string(), content: z.string(), encoding: z.literal('b64').optional() });
const cloudConfig = z.object({ write_files: z.array(writtenFile) });

/** The files that cloud-init would write, by path. */
export function writtenFiles(userData: string): Map<string, string> {
  if (!/^#cloud-config\r?\n/.test(userData)) throw new JoinProblem('the user data does not start with #cloud-config');
  const files = readYaml('the user data', userData, cloudConfig).write_files;
  return new Map(
    files.map(({ path, content, encoding }) => [path, Buffer.from(content, encoding && 'base64').toString()]),
  );
}

export function readYaml<T>(name: string, yaml: string, schema: z.ZodType<T>): T {
  let document: unknown;
  try {
    // Both cloud-init and Kubernetes read YAML 1.1, in which an unquoted `no` is not a string.
    document = parse(yaml, { version: '1.1', logLevel: 'error' });
  } catch {
    // The parser's message quotes the text, which holds the join token.
    throw new JoinProblem(`${name} is not valid YAML`);
  }
  const result = schema.safeParse(document);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new JoinProblem(`${name}: ${issue?.path.join('.') || 'missing or empty'}: ${issue?.message}`);
}
