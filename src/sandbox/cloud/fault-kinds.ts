export const FAULT_KINDS = {
  'sold-out': 'launches are refused for lack of capacity',
  quota: "launches are refused by the account's quota",
  'retired-type': 'the type is withdrawn from sale',
  'accept-then-fail': 'a launch is accepted, and then dies',
  'lose-response': 'a write takes effect, and its answer is lost',
  'fail-reads': 'reads get a server error',
  'fail-writes': 'writes get a server error, and have no effect',
  'empty-list': 'lists succeed without the machines',
  'partial-list': 'lists succeed without every second machine',
  'fail-page': 'the first page of a list succeeds, and the next one fails',
  'read-lag': 'reads show launches and removals late, by the delay (default 2s)',
  throttle: 'calls are refused by the rate limit',
  'revoked-token': 'the credentials are refused',
  'never-joins': 'new machines run, and their kubelet never starts',
  'slow-boot': 'new machines take the delay to boot (default 1m)',
  'wrong-provider-id': 'new machines register with a providerID that is not theirs',
  'stuck-group': 'a managed group that grows lacks its last machine, and its operation does not end',
  'own-victim': 'a managed group that shrinks by count passes over cordoned nodes',
  'busy-cluster': 'the managed cluster is being upgraded, and refuses writes',
  'stopped-cluster': 'the managed cluster is stopped, and refuses writes',
} as const;

export type FaultKind = keyof typeof FAULT_KINDS;
