import { getOrCreate } from '../../model/collections.js';
import { type Host, load, room, suits } from './host.js';
import { holds, type NamespaceLabels, type Rule, RuleBook } from './rules.js';
import type { Shape } from './shape.js';
import type { Tally } from './tally.js';

/** A cluster on which pods and hosts can be tried out, and the tries taken back. */
export class Simulation {
  readonly #hosts: Set<Host>;
  readonly #book: RuleBook;
  readonly #tallies: Tally[] = [];
  readonly #counting = new Map<Shape, { checked: number; tallies: Tally[] }>();
  readonly #undo: (() => void)[] = [];
  #named = 0;

  /** `shapes` are all that are on the hosts or will be put there. */
  constructor(hosts: Iterable<Host>, shapes: Iterable<Shape>, namespaceLabels: NamespaceLabels) {
    this.#hosts = new Set(hosts);
    this.#book = new RuleBook(shapes, namespaceLabels, (tally) => this.#startCounting(tally));
  }

  get hosts(): ReadonlySet<Host> {
    return this.#hosts;
  }

  /** A name that no Node can have. */
  freshName(): string {
    return `planned/${this.#named++}`;
  }

  rulesOf(shape: Shape): Rule[] {
    return this.#book.of(shape);
  }

  /** The tallies that count this shape's pods. */
  countedIn(shape: Shape): Tally[] {
    const known = this.#counting.get(shape) ?? getOrCreate(this.#counting, shape, () => ({ checked: 0, tallies: [] }));
    if (known.checked < this.#tallies.length) {
      known.tallies.push(...this.#tallies.slice(known.checked).filter((tally) => tally.selects(shape)));
      known.checked = this.#tallies.length;
    }
    return known.tallies;
  }

  /** Whether the scheduler's filters would pass the host for one more pod of the shape. */
  fits(shape: Shape, host: Host): boolean {
    return (
      host.open && room(host, shape) > 0 && this.rulesOf(shape).every((rule) => holds(rule, host)) && suits(host, shape)
    );
  }

  /** Puts as many pods on the host as fit, up to `most`, and says how many that was. */
  seat(shape: Shape, host: Host, most: number): number {
    const step = this.rulesOf(shape).length > 0 ? 1 : Math.min(most, room(host, shape));
    let seated = 0;
    for (; seated < most && this.fits(shape, host); seated += step) this.put(shape, host, step);
    return seated;
  }

  /** Checks nothing. A negative count takes pods off. */
  put(shape: Shape, host: Host, count: number): void {
    this.#put(shape, host, count);
    this.#undo.push(() => this.#put(shape, host, -count));
  }

  add(host: Host): void {
    this.#count(host, 1);
    this.#undo.push(() => this.#count(host, -1));
  }

  remove(host: Host): void {
    this.#count(host, -1);
    this.#undo.push(() => this.#count(host, 1));
  }

  setOpen(host: Host, open: boolean): void {
    const before = host.open;
    host.open = open;
    this.#undo.push(() => (host.open = before));
  }

  /** Returns a function that takes back all that is done from now on. */
  checkpoint(): () => void {
    const { length } = this.#undo;
    return () => {
      while (this.#undo.length > length) this.#undo.pop()?.();
    };
  }

  #put(shape: Shape, host: Host, count: number): void {
    load(host, shape, count);
    for (const tally of this.countedIn(shape)) tally.countPods(host, count);
  }

  #count(host: Host, sign: 1 | -1): void {
    if (sign > 0) this.#hosts.add(host);
    else this.#hosts.delete(host);
    for (const tally of this.#tallies) tally.countHost(host, sign);
    for (const [shape, count] of host.pods)
      for (const tally of this.countedIn(shape)) tally.countPods(host, sign * count);
  }

  #startCounting(tally: Tally): void {
    this.#tallies.push(tally);
    for (const host of this.#hosts) {
      tally.countHost(host, 1);
      for (const [shape, count] of host.pods) if (this.countedIn(shape).at(-1) === tally) tally.countPods(host, count);
    }
  }
}
