import type { ProviderError } from '../../model/provider-error.js';
import { MOST_UNEXPLAINED_FAILURES } from '../set-aside.js';

/** What follows when a cloud does not take an order for `count` machines. `unexplained` counts this failure too. */
export function afterRefusal(
  { kind, outcome }: ProviderError,
  count: number,
  unexplained: number,
): 'retry' | 'halve' | 'give-up' {
  if (kind === 'unavailable') return unexplained < MOST_UNEXPLAINED_FAILURES ? 'retry' : 'give-up';
  if (kind === 'busy' || kind === 'throttled' || outcome === 'unknown') return 'retry';
  // What is left of a quota may cover a part of the order.
  return (kind === 'quota' || kind === 'capacity') && count > 1 ? 'halve' : 'give-up';
}
