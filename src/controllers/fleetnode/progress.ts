import type { Phase } from '../../crds/status.js';
import type { Problem } from '../../model/problem.js';
import type { Account } from '../../state/account.js';

/** What this process knows of one FleetNode beyond what is stored. After a restart it assumes the worst. */
export interface Progress {
  uid: string;
  firstSeenAt: number;
  /** Until then, a launch may have made a machine that reads do not show yet. 0 while none can have been sent. */
  hiddenUntil: number;
  /** The same for the group's member that it is bound to. */
  memberShowsBy?: number;
  /** The cloud's answer to the launch. */
  accepted?: { id: string; operation: string | undefined };
  /** Calls in a row that the cloud failed without saying why. */
  unexplainedFailures: number;
  /** When the launch is tried again, and why. */
  retry?: { at: number; problem: Problem };
  token?: 'issued' | 'revoked';
  /** A launch that is sent later than this would leave its machine less than `joinTimeout` to use the token. */
  tokenFreshUntil?: number;
  /** Since when its Node could have taken pods, had it not waited for its batch. */
  upSince?: number;
  terminatedAt?: number;
  /** The pause after the cordon of a drain that began at `since`. */
  cordon?: { since: string | undefined; settlesAt: number; settled?: boolean };
  phase?: { value: Phase; since: number };
  /** The account that polls it. */
  account?: Account;
}
