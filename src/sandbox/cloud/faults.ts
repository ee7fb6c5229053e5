import { z } from 'zod';
import { FAULT_KINDS, type FaultKind } from './fault-kinds.js';

/** What a call is about. A fault that is narrowed by a field strikes only where that field is known and equal. */
export interface Subject {
  provider: string;
  name?: string;
  type?: string;
  region?: string;
  zone?: string;
  capacityType?: string;
  image?: string;
}

const EXACT_FIELDS = ['provider', 'type', 'region', 'zone', 'capacityType', 'image'] as const;
const text = z.string().min(1).optional();

export const faultSpec = z.strictObject({
  kind: z.enum(Object.keys(FAULT_KINDS) as FaultKind[]),
  provider: text,
  type: text,
  region: text,
  zone: text,
  capacityType: z.enum(['on-demand', 'spot']).optional(),
  image: text,
  namePrefix: text,
  /** How many more times it strikes. Default: until it is cleared. */
  count: z.int().positive().optional(),
  forMs: z.number().positive().optional(),
  /** The length of `read-lag` and `slow-boot`. */
  delayMs: z.int().positive().max(2_000_000_000).optional(),
});

export type FaultSpec = z.infer<typeof faultSpec>;

export interface Fault extends FaultSpec {
  id: number;
  addedAt: number;
  strikes: number;
}

export function covers(fault: FaultSpec, subject: Subject): boolean {
  return (
    EXACT_FIELDS.every((field) => fault[field] === undefined || fault[field] === subject[field]) &&
    (fault.namePrefix === undefined || (subject.name?.startsWith(fault.namePrefix) ?? false))
  );
}

export class Faults {
  #faults: Fault[] = [];
  #lastId = 0;

  add(spec: FaultSpec): Fault {
    const fault = { id: ++this.#lastId, ...faultSpec.parse(spec), addedAt: Date.now(), strikes: 0 };
    this.#faults.push(fault);
    return fault;
  }

  /** Ends one fault, or all of them. */
  clear(id?: number): void {
    this.#faults = id === undefined ? [] : this.#faults.filter((fault) => fault.id !== id);
  }

  list(): Fault[] {
    this.#faults = this.#faults.filter(
      ({ count = Infinity, forMs = Infinity, strikes, addedAt }) => strikes < count && Date.now() < addedAt + forMs,
    );
    return [...this.#faults];
  }

  /** The fault that would strike, without using up its count. */
  find(kind: FaultKind, subject: Subject): Fault | undefined {
    return this.list().find((fault) => fault.kind === kind && covers(fault, subject));
  }

  /** Counts one strike of the first fault that covers any of the subjects. */
  strike(kind: FaultKind, subjects: Subject | readonly Subject[]): Fault | undefined {
    const fault = this.list().find(
      (candidate) => candidate.kind === kind && [subjects].flat().some((subject) => covers(candidate, subject)),
    );
    if (fault) fault.strikes++;
    return fault;
  }
}
