import { entryOf } from "../../util/collections.ts";
import type { Examples } from "./examples.ts";
import { minimise, type Objective } from "./minimise.ts";
import type { Prior } from "./priors.ts";

/** An own weight that differs from the shared one by less than this is left out of the flow. */
const MIN_OWN_WEIGHT = 0.02;
/** A rough p(1 - p), to scale the optimiser's steps. */
const TYPICAL_VARIANCE = 0.05;

/** Log-odds by fact: the flow's shared ones, and each binding's own, which take the shared ones' place. */
export interface Weights {
  shared: Record<string, number>;
  own: Map<string, Record<string, number>>;
}

/** The examples as flat arrays. A term is one fact of one binding; row `i` has the terms from `ends[i - 1]` to `ends[i]`. */
interface Table {
  terms: { binding: string; fact: string }[];
  entries: Int32Array;
  ends: number[];
  all: number[];
  wanted: number[];
}

const rounded = (weight = 0): number => Math.round(weight * 100) / 100 || 0;

/**
 * Fits a logistic model. Each weight is a part that all bindings share plus the binding's own part, and both are
 * pulled toward their priors, so a binding with few examples behaves like the others.
 */
export function fit(examples: Examples, prior: Prior, leaveOutFold?: number): Weights {
  const table = tableOf(examples, leaveOutFold);
  const { terms } = table;
  const sharedFacts = [...new Set(terms.map(({ fact }) => fact))].filter(
    (fact) => prior.sharedPull(fact) !== undefined,
  );
  const sharedIndex = new Map(sharedFacts.map((fact, i) => [fact, terms.length + i]));
  const parents = Int32Array.from(terms, ({ fact }) => sharedIndex.get(fact) ?? -1);
  const centre = Float64Array.from([...terms.map(() => 0), ...sharedFacts.map((fact) => prior.means[fact] ?? 0)]);
  const pulls = Float64Array.from([
    ...terms.map(({ fact }) => prior.ownPull(fact)),
    ...sharedFacts.map((fact) => prior.sharedPull(fact) ?? 0),
  ]);

  const curvature = new Float64Array(centre.length);
  for (const [row, weight] of table.all.entries()) addToTerms(curvature, table, row, weight * TYPICAL_VARIANCE);
  addToParents(curvature, parents);
  const objective = objectiveOf(table, parents, centre, pulls);
  const point = minimise(
    objective,
    centre,
    curvature.map((value, i) => value + (pulls[i] ?? 0)),
  );

  const weights = termWeights(point, parents);
  const own = new Map<string, Record<string, number>>();
  for (const [i, { binding, fact }] of terms.entries()) {
    if (Math.abs(point[i] ?? 0) < MIN_OWN_WEIGHT) continue;
    entryOf(own, binding, (): Record<string, number> => ({}))[fact] = rounded(weights[i]);
  }
  const shared = sharedFacts.map((fact, i) => [fact, rounded(point[terms.length + i])]);
  return { shared: { ...prior.means, ...Object.fromEntries(shared) }, own };
}

function tableOf(examples: Examples, leaveOutFold: number | undefined): Table {
  const table: Omit<Table, "entries"> = { terms: [], ends: [], all: [], wanted: [] };
  const entries: number[] = [];
  const total = (byFold: number[]) => {
    let sum = 0;
    for (let fold = 0; fold < byFold.length; fold++) if (fold !== leaveOutFold) sum += byFold[fold] ?? 0;
    return sum;
  };
  for (const [binding, { facts, rows }] of examples.byBinding) {
    const first = table.terms.length;
    for (const fact of facts.keys()) table.terms.push({ binding, fact });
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

function termWeights(point: Float64Array, parents: Int32Array): Float64Array {
  return point.subarray(0, parents.length).map((own, i) => {
    const parent = parents[i] ?? -1;
    return parent < 0 ? own : own + (point[parent] ?? 0);
  });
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
    const weights = termWeights(point, parents);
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
