import { createHash } from 'node:crypto';

/** The same seed always gives the same draws. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: number | string) {
    this.#seed = String(seed);
  }

  /** Draws of its own, so that how many one step takes changes no other step. */
  fork(name: number | string): Random {
    return new Random(`${this.#seed}/${name}`);
  }

  /** Both ends are included. */
  int(least: number, most: number): number {
    const draw = createHash('sha256').update(`${this.#seed}#${this.#draws++}`).digest().readUInt32BE();
    return least + (draw % (most - least + 1));
  }

  coin(): boolean {
    return this.int(0, 1) === 1;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.int(0, Math.max(0, items.length - 1))];
  }

  shuffle<T>(items: readonly T[]): T[] {
    const rest = [...items];
    return items.map(() => rest.splice(this.int(0, rest.length - 1), 1)[0]);
  }
}
