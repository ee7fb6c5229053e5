import { randomBytes } from 'node:crypto';
import {
  deriveJoinToken,
  type JoinToken,
  joinTokenSecret,
  joinTokenSecretName,
  type TokenTerms,
} from '../../bootstrap/token.js';
import type { FleetNode } from '../../crds/fleetnode.js';
import { isStatus } from '../../kube/api-error.js';
import { MINUTE } from '../../model/duration.js';
import { LATE_LAUNCH_MS } from '../../model/marks.js';
import type { Context } from '../../state/controller.js';
import { SECRETS } from '../../state/resources.js';
import type { Progress } from './progress.js';

const KEY_SECRET = 'nodefleet-join-key';
/** Thousands of launches may wait behind a rate limit, and each renewal is two writes. */
const RENEWAL_EXTRA_MS = 4 * MINUTE;

const neverIssued = ({ token, hiddenUntil }: Progress) => token === undefined && hiddenUntil === 0;

/** One token for each node. It derives from a key, so that nothing in kube-system has to be readable. */
export class JoinTokens {
  readonly #context: Context;
  #key: Promise<string> | undefined;

  constructor(context: Context) {
    this.#context = context;
  }

  /** A launch that has waited gets the same token with a later expiry, so that its machine has the whole time to join. */
  async issue(
    { name, creationTimestamp }: FleetNode['metadata'],
    progress: Progress,
    terms: TokenTerms,
  ): Promise<JoinToken> {
    const token = await this.#tokenOf(name);
    const now = Date.now();
    const isOld = now > (progress.tokenFreshUntil ?? Date.parse(creationTimestamp) + LATE_LAUNCH_MS);
    if (progress.token === 'revoked' || (progress.token === 'issued' && !isOld)) return token;
    // The operator may create and delete Secrets in kube-system, but not edit them.
    if (isOld && !neverIssued(progress)) await this.#delete(token);
    const extra = isOld ? RENEWAL_EXTRA_MS : 0;
    await this.#createOnce(joinTokenSecret(token, name, { ...terms, expiresAt: terms.expiresAt + extra }));
    progress.token = 'issued';
    progress.tokenFreshUntil = now + LATE_LAUNCH_MS + extra;
    return token;
  }

  async revoke(nodeName: string, progress: Progress): Promise<void> {
    if (neverIssued(progress) || progress.token === 'revoked') return;
    await this.#delete(await this.#tokenOf(nodeName));
    progress.token = 'revoked';
  }

  async #delete(token: JoinToken): Promise<void> {
    await this.#context.client.delete(SECRETS, { namespace: 'kube-system', name: joinTokenSecretName(token) });
  }

  async #tokenOf(nodeName: string): Promise<JoinToken> {
    this.#key ??= this.#readOrCreateKey().catch((error: unknown) => {
      this.#key = undefined;
      throw error;
    });
    return deriveJoinToken(await this.#key, nodeName);
  }

  async #readOrCreateKey(): Promise<string> {
    const { client, cluster, settings } = this.#context;
    const metadata = { namespace: settings.namespace, name: KEY_SECRET };
    const cached = cluster.secrets.get(`${metadata.namespace}/${KEY_SECRET}`);
    if (!cached)
      await this.#createOnce({ metadata, immutable: true, stringData: { key: randomBytes(32).toString('hex') } });
    const key = (cached ?? (await client.get(SECRETS, metadata)))?.data.key;
    if (!key) throw new Error(`Secret ${metadata.namespace}/${KEY_SECRET} has no key; delete it to have it made again`);
    return key;
  }

  async #createOnce(secret: Parameters<Context['client']['create']>[1]): Promise<void> {
    try {
      await this.#context.client.create(SECRETS, secret);
    } catch (error) {
      if (!isStatus(error, 409)) throw error;
    }
  }
}
