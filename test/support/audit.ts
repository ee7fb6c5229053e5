import { readFileSync } from 'node:fs';

export const OPERATOR_USER = 'system:serviceaccount:nodefleet:nodefleet';

export interface AuditWrite {
  at: number;
  user: string;
  verb: string;
  /** With its subresource, as in `nodepools/status`. */
  resource: string;
  namespace?: string;
  name?: string;
  code: number;
  userAgent: string;
}

export function readAuditLog(path: string): AuditWrite[] {
  // The last piece is empty, or a line that is still being written.
  const lines = readFileSync(path, 'utf8').split('\n').slice(0, -1);
  return lines.map((line) => {
    const { requestReceivedTimestamp, user, verb, objectRef = {}, responseStatus, userAgent } = JSON.parse(line);
    const { resource, subresource, namespace, name } = objectRef;
    return {
      at: Date.parse(requestReceivedTimestamp),
      user: user.username,
      verb,
      resource: subresource ? `${resource}/${subresource}` : resource,
      namespace,
      name,
      code: responseStatus?.code,
      userAgent,
    };
  });
}
