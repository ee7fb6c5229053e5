import { createHmac } from 'node:crypto';
import { timestamp } from '../model/duration.js';

/** A Kubernetes bootstrap token. The id is public. */
export interface JoinToken {
  id: string;
  secret: string;
}

/** The same key and name always give the same token, so a launch can be replayed without storing or reading one. */
export function deriveJoinToken(key: string, nodeName: string): JoinToken {
  const derive = (purpose: string, length: number) => {
    const digest = createHmac('sha256', key).update(`${purpose}:${nodeName}`).digest('hex');
    return BigInt(`0x${digest}`).toString(36).padStart(length, '0').slice(-length);
  };
  return { id: derive('id', 6), secret: derive('secret', 16) };
}

export function joinTokenSecretName(token: JoinToken): string {
  return `bootstrap-token-${token.id}`;
}

export interface TokenTerms {
  /** The cluster binds the roles that a joining node needs to this group. */
  group: string;
  expiresAt: number;
}

/** The Secret that makes the API server accept the token. */
export function joinTokenSecret(token: JoinToken, nodeName: string, { group, expiresAt }: TokenTerms) {
  return {
    metadata: {
      name: joinTokenSecretName(token),
      namespace: 'kube-system',
      labels: { 'app.kubernetes.io/managed-by': 'nodefleet' },
    },
    type: 'bootstrap.kubernetes.io/token',
    stringData: {
      description: `Lets the nodefleet node ${nodeName} join.`,
      'token-id': token.id,
      'token-secret': token.secret,
      expiration: timestamp(expiresAt),
      'usage-bootstrap-authentication': 'true',
      'usage-bootstrap-signing': 'true',
      'auth-extra-groups': group,
    },
  };
}
