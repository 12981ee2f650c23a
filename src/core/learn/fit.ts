import { entryOf } from "../../util/collections.ts";
import type { Examples } from "./examples.ts";
import { minimise, type Objective } from "./minimise.ts";
import type { Prior } from "./priors.ts";

/** An own weight that differs from the shared one by less than this is left out of the flow. */
const MIN_OWN_WEIGHT = 0.02;
/** A rough p(1 - p), to scale the optimiser's steps. */
const TYPICAL_VARIANCE = 0.05;
const SHARED = "all";

/** Log-odds by fact: the flow's shared ones, and each binding's own, which take the shared ones' place. */
export interface Weights {
  shared: Record<string, number>;
  own: Map<string, Record<string, number>>;
  /** By owner and fact: the parts that these are sums of. */
  parts?: Map<string, number>;
}

interface FitOptions {
  leaveOutFold?: number;
  /** An earlier fit to start from, which saves most of the steps. */
  from?: Weights;
}

/** The examples as flat arrays. A term is one fact of one binding; row `i` has the terms from `ends[i - 1]` to `ends[i]`. */
interface Table {
  terms: { binding: string; group: string; fact: string }[];
  entries: Int32Array;
  ends: number[];
  all: number[];
  wanted: number[];
}

const rounded = (weight = 0): number => Math.round(weight * 100) / 100 || 0;

/** One part of a weight. A term's part has its group's for a parent, and that has the part that all share. */
interface Part {
  owner: string;
  fact: string;
  parent: number;
  mean: number;
  pull: number;
}

const nameOf = ({ owner, fact }: Pick<Part, "owner" | "fact">): string => `${owner}\n${fact}`;

/** The terms come first, in the table's order, and each parent after its children. */
function partsOf({ terms }: Table, prior: Prior): Part[] {
  const parts = terms.map(({ binding, fact }) => ({
    owner: binding,
    fact,
    parent: -1,
    mean: 0,
    pull: prior.ownPull(fact),
  }));
  const places = new Map<string, number>();
  const placeOf = (owner: string, fact: string, mean: number, pull: number) =>
    entryOf(places, nameOf({ owner, fact }), () => parts.push({ owner, fact, parent: -1, mean, pull }) - 1);
  for (const [i, part] of [...parts.entries()])
    part.parent = placeOf(`group ${terms[i]?.group}`, part.fact, 0, prior.groupPull(part.fact));
  for (const part of parts.slice(terms.length)) {
    const pull = prior.sharedPull(part.fact);
    if (pull !== undefined) part.parent = placeOf(SHARED, part.fact, prior.means[part.fact] ?? 0, pull);
  }
  return parts;
}

/**
 * Fits a logistic model. Each weight is the sum of a part that all bindings share, a part that its group shares, and
 * its own. All are pulled toward their priors, so a binding with few examples behaves like the others.
 */
export function fit(examples: Examples, prior: Prior, { leaveOutFold, from }: FitOptions = {}): Weights {
  const table = tableOf(examples, leaveOutFold);
  const parts = partsOf(table, prior);
  const parents = Int32Array.from(parts, ({ parent }) => parent);
  const centre = Float64Array.from(parts, ({ mean }) => mean);
  const pulls = Float64Array.from(parts, ({ pull }) => pull);

  const curvature = new Float64Array(centre.length);
  for (const [row, weight] of table.all.entries()) addToTerms(curvature, table, row, weight * TYPICAL_VARIANCE);
  addToParents(curvature, parents);
  const steepness = curvature.map((value, i) => value + (pulls[i] ?? 0));
  const start = Float64Array.from(parts, (part) => from?.parts?.get(nameOf(part)) ?? part.mean);
  const point = minimise(objectiveOf(table, parents, centre, pulls), start, steepness);
  const sums = summed(point, parents);

  const byOwner = new Map<string, Record<string, number>>();
  for (const [i, { owner, fact }] of parts.entries())
    entryOf(byOwner, owner, (): Record<string, number> => ({}))[fact] = rounded(sums[i]);
  const shared = { ...prior.means, ...byOwner.get(SHARED) };
  const own = [...examples.byBinding].map(([binding, { group }]) => {
    const all = Object.entries({ ...byOwner.get(`group ${group}`), ...byOwner.get(binding) });
    return [
      binding,
      Object.fromEntries(all.filter(([fact, weight]) => Math.abs(weight - (shared[fact] ?? 0)) >= MIN_OWN_WEIGHT)),
    ] as const;
  });
  return { shared, own: new Map(own), parts: new Map(parts.map((part, i) => [nameOf(part), point[i] ?? 0])) };
}

function tableOf(examples: Examples, leaveOutFold: number | undefined): Table {
  const table: Omit<Table, "entries"> = { terms: [], ends: [], all: [], wanted: [] };
  const entries: number[] = [];
  const total = (byFold: number[]) => {
    let sum = 0;
    for (let fold = 0; fold < byFold.length; fold++) if (fold !== leaveOutFold) sum += byFold[fold] ?? 0;
    return sum;
  };
  for (const [binding, { facts, rows, group }] of examples.byBinding) {
    const first = table.terms.length;
    for (const fact of facts.keys()) table.terms.push({ binding, group, fact });
    for (const row of rows.values()) {
      const all = total(row.all);
      if (all === 0) continue;
      for (const fact of row.facts) entries.push(first + fact);
      table.ends.push(entries.length);
      table.all.push(all);
      table.wanted.push(total(row.wanted));
    }
  }
  return { ...table, entries: new Int32Array(entries) };
}

/** Each part with its parents added. */
function summed(point: Float64Array, parents: Int32Array): Float64Array {
  const sums = point.slice();
  for (let i = parents.length - 1; i >= 0; i--) {
    const parent = parents[i] ?? -1;
    if (parent >= 0) sums[i] = (sums[i] ?? 0) + (sums[parent] ?? 0);
  }
  return sums;
}

function addToTerms(into: Float64Array, { entries, ends }: Table, row: number, amount: number): void {
  for (let i = row === 0 ? 0 : (ends[row - 1] ?? 0), end = ends[row] ?? 0; i < end; i++) {
    const term = entries[i] ?? 0;
    into[term] = (into[term] ?? 0) + amount;
  }
}

function addToParents(into: Float64Array, parents: Int32Array): void {
  for (let i = 0; i < parents.length; i++) {
    const parent = parents[i] ?? -1;
    if (parent >= 0) into[parent] = (into[parent] ?? 0) + (into[i] ?? 0);
  }
}

/** The weighted log loss, plus a quadratic pull of each parameter toward its prior. */
function objectiveOf(table: Table, parents: Int32Array, centre: Float64Array, pulls: Float64Array): Objective {
  const { entries, ends } = table;
  return (point, gradient) => {
    const weights = summed(point, parents);
    gradient.fill(0);
    let loss = 0;
    for (let row = 0, i = 0; row < ends.length; row++) {
      let logOdds = 0;
      for (const end = ends[row] ?? 0; i < end; i++) logOdds += weights[entries[i] ?? 0] ?? 0;
      const all = table.all[row] ?? 0;
      const wanted = table.wanted[row] ?? 0;
      const tail = Math.exp(-Math.abs(logOdds));
      loss += all * (Math.max(logOdds, 0) + Math.log(1 + tail)) - wanted * logOdds;
      addToTerms(gradient, table, row, (all * (logOdds > 0 ? 1 : tail)) / (1 + tail) - wanted);
    }
    addToParents(gradient, parents);
    for (let i = 0; i < point.length; i++) {
      const away = (point[i] ?? 0) - (centre[i] ?? 0);
      const pull = (pulls[i] ?? 0) * away;
      loss += (pull * away) / 2;
      gradient[i] = (gradient[i] ?? 0) + pull;
    }
    return loss;
  };
}
