// The rules that tie a pod to other pods: affinity, anti-affinity and topology spread, as kube-scheduler reads them.
import { getOrCreate } from '../../model/collections.js';
import type { AffinityTerm, SpreadConstraint } from '../../model/pod-spec.js';
import { hasWantedLabels, type Labels, repellingTaint, selects } from '../selectors.js';
import type { Host } from './host.js';
import { affinityOf, antiAffinityOf, type Shape } from './shape.js';
import { Tally } from './tally.js';

export type Rule =
  | { kind: 'avoid'; tally: Tally }
  /** `founds`: the pod meets its own terms, so it may be the first of its kind. */
  | { kind: 'join'; tally: Tally; founds: boolean }
  /** `slack`: how far the count may be above the lowest before the pod is added. */
  | { kind: 'spread'; tally: Tally; slack: number; minDomains: number };

export function holds(rule: Rule, host: Host): boolean {
  const count = rule.tally.at(host);
  if (rule.kind === 'avoid') return !count;
  if (count === undefined) return false;
  return rule.kind === 'join' ? count > 0 || (rule.founds && rule.tally.isEmpty) : count <= ceiling(rule);
}

/** The highest count at which a domain still takes the pod. */
export function ceiling({ tally, slack, minDomains }: Rule & { kind: 'spread' }): number {
  return slack + (tally.domains < minDomains ? 0 : tally.fewest);
}

export type NamespaceLabels = (namespace: string) => Labels | undefined;

/** Makes each shape's rules. Shapes that count the same pods share a tally. */
export class RuleBook {
  readonly #namespaceLabels: NamespaceLabels;
  readonly #onNewTally: (tally: Tally) => void;
  readonly #tallies = new Map<string, Tally>();
  readonly #rules = new Map<Shape, Rule[]>();
  /** Every anti-affinity term in the cluster, with the shapes that carry it. */
  readonly #aversions = new Map<string, { term: AffinityTerm; namespace: string; carriers: Set<Shape> }>();

  constructor(shapes: Iterable<Shape>, namespaceLabels: NamespaceLabels, onNewTally: (tally: Tally) => void) {
    this.#namespaceLabels = namespaceLabels;
    this.#onNewTally = onNewTally;
    for (const shape of shapes) {
      for (const term of antiAffinityOf(shape.spec)) {
        const { namespace } = shape;
        const aversion = () => ({ term, namespace, carriers: new Set<Shape>() });
        getOrCreate(this.#aversions, JSON.stringify([namespace, term]), aversion).carriers.add(shape);
      }
    }
  }

  of(shape: Shape): Rule[] {
    return (
      this.#rules.get(shape) ??
      getOrCreate(this.#rules, shape, () => [
        ...this.#avoidances(shape),
        ...this.#attractions(shape),
        ...shape.spec.spread.map((constraint) => this.#spread(shape, constraint)),
      ])
    );
  }

  /** Anti-affinity binds both ways: a pod also stays away from those that avoid it. */
  #avoidances(shape: Shape): Rule[] {
    const { namespace } = shape;
    const own = antiAffinityOf(shape.spec).map((term) =>
      this.#tally(['avoided', namespace, term], term.topologyKey, (other) => this.#meets(term, namespace, other)),
    );
    const others = [...this.#aversions]
      .filter(([, aversion]) => this.#meets(aversion.term, aversion.namespace, shape))
      .map(([id, { term, carriers }]) => this.#tally(['avoiding', id], term.topologyKey, (by) => carriers.has(by)));
    return [...own, ...others].map((tally) => ({ kind: 'avoid', tally }));
  }

  /** Only a pod that meets all the terms counts for any of them. */
  #attractions(shape: Shape): Rule[] {
    const terms = affinityOf(shape.spec);
    const meetsAll = (other: Shape) => terms.every((term) => this.#meets(term, shape.namespace, other));
    return terms.map(({ topologyKey }) => ({
      kind: 'join',
      tally: this.#tally(['joined', shape.namespace, terms], topologyKey, meetsAll),
      founds: meetsAll(shape),
    }));
  }

  #spread(shape: Shape, constraint: SpreadConstraint): Rule {
    const { topologyKey, maxSkew, minDomains = 1, nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
    const sameValues = constraint.matchLabelKeys.flatMap((key) => {
      const value = shape.labels[key];
      return value === undefined ? [] : [[key, value] as const];
    });
    const selector = constraint.labelSelector && {
      ...constraint.labelSelector,
      matchLabels: { ...constraint.labelSelector.matchLabels, ...Object.fromEntries(sameValues) },
    };
    const selectsSome = selector && Object.keys(selector.matchLabels).length + selector.matchExpressions.length > 0;
    const keys = shape.spec.spread.map((each) => each.topologyKey);
    const tally = this.#tally(
      ['spread', shape.namespace, selector, keys, shape.placement, nodeAffinityPolicy, nodeTaintsPolicy],
      topologyKey,
      (other) => selectsSome === true && other.namespace === shape.namespace && selects(selector, other.labels),
      (host) =>
        keys.every((key) => host.labels[key] !== undefined) &&
        (nodeAffinityPolicy === 'Ignore' || hasWantedLabels(host, shape)) &&
        (nodeTaintsPolicy !== 'Honor' || !repellingTaint(host, shape)),
    );
    return { kind: 'spread', tally, slack: maxSkew - Number(selects(selector, shape.labels)), minDomains };
  }

  #meets({ labelSelector, namespaces, namespaceSelector }: AffinityTerm, home: string, other: Shape): boolean {
    const inScope =
      namespaces.length === 0 && !namespaceSelector
        ? other.namespace === home
        : namespaces.includes(other.namespace) || selects(namespaceSelector, this.#namespaceLabels(other.namespace));
    return inScope && selects(labelSelector, other.labels);
  }

  #tally(identity: unknown[], ...parts: ConstructorParameters<typeof Tally>): Tally {
    return getOrCreate(this.#tallies, JSON.stringify([parts[0], identity]), () => {
      const tally = new Tally(...parts);
      this.#onNewTally(tally);
      return tally;
    });
  }
}
