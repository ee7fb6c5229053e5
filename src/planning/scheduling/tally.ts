import type { Host } from './host.js';
import type { Shape } from './shape.js';

/** Counts the pods that one rule selects in each domain of one topology key. */
export class Tally {
  readonly key: string;
  readonly selects: (shape: Shape) => boolean;
  readonly #covers: (host: Host) => boolean;
  /** Domains without such pods are left out. */
  readonly #pods = new Map<string, number>();
  readonly #hosts = new Map<string, number>();
  #fewest: number | undefined;

  constructor(key: string, selects: (shape: Shape) => boolean, covers: (host: Host) => boolean = () => true) {
    this.key = key;
    this.selects = selects;
    this.#covers = covers;
  }

  get domains(): number {
    return this.#hosts.size;
  }

  get isEmpty(): boolean {
    return this.#pods.size === 0;
  }

  /** The count in the emptiest domain, or Infinity while there is no domain. */
  get fewest(): number {
    if (this.#pods.size < this.#hosts.size) return 0;
    this.#fewest ??= [...this.#pods.values()].reduce((a, b) => Math.min(a, b), Infinity);
    return this.#fewest;
  }

  /** Undefined for a host that lacks the topology key. */
  at({ labels }: Host): number | undefined {
    const domain = labels[this.key];
    return domain === undefined ? undefined : (this.#pods.get(domain) ?? 0);
  }

  hasDomainOf({ labels }: Host): boolean {
    return this.#hosts.has(labels[this.key] ?? '');
  }

  countHost(host: Host, change: number): void {
    this.#count(this.#hosts, host, change);
  }

  countPods(host: Host, change: number): void {
    this.#count(this.#pods, host, change);
  }

  #count(counts: Map<string, number>, host: Host, change: number): void {
    const domain = host.labels[this.key];
    if (domain === undefined || !this.#covers(host)) return;
    const total = (counts.get(domain) ?? 0) + change;
    if (total > 0) counts.set(domain, total);
    else counts.delete(domain);
    this.#fewest = undefined;
  }
}
