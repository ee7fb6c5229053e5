import { parse } from 'yaml';

export const readYaml = (text) => parse(text, { version: '1.1' });

/** The files that cloud-init would write, by path. */
export function filesOf(userData) {
  const decode = ({ content, encoding }) => (encoding ? Buffer.from(content, 'base64').toString() : content);
  return Object.fromEntries(readYaml(userData).write_files.map((file) => [file.path, decode(file)]));
}
