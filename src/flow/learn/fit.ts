import { entryOf } from "../../base/collections.ts";
import { BASE_RATE } from "../evidence/facts.ts";
import { cueWordOf } from "../plan.ts";
import { logistic } from "../score.ts";
import { T } from "../tuning.ts";
import { minimise } from "./minimise.ts";

/** Log-odds by fact: the flow's shared ones, and each binding's own, which take the shared ones' place. */
export interface Weights {
  shared: Record<string, number>;
  own: Map<string, Record<string, number>>;
}

interface Term {
  binding: string;
  fact: string;
}

/** Offers that looked the same, and how much weight of them the agent wanted. */
interface Row {
  terms: Int32Array;
  byFold: Map<number, { wanted: number; all: number }>;
}

/** Facts that mean something different for each binding share no weight. */
const isParticular = (fact: string) => cueWordOf(fact) !== undefined || fact.startsWith("$");

/** Offers with their facts and whether the agent wanted them, from which a logistic model is fitted. */
export class Examples {
  readonly #terms: Term[] = [];
  readonly #termNumbers = new Map<string, Map<string, number>>();
  readonly #rows = new Map<string, Row>();

  /** Returns the same text for offers that look the same. */
  signature(binding: string, facts: string[]): string {
    const numbers = entryOf(this.#termNumbers, binding, () => new Map<string, number>());
    return String.fromCharCode(
      ...facts.map((fact) => entryOf(numbers, fact, () => this.#terms.push({ binding, fact }) - 1)),
    );
  }

  add(signature: string, fold: number, wanted: boolean, weight: number): void {
    const row = entryOf(this.#rows, signature, () => ({
      terms: Int32Array.from({ length: signature.length }, (_, i) => signature.charCodeAt(i)),
      byFold: new Map(),
    }));
    const tally = entryOf(row.byFold, fold, () => ({ wanted: 0, all: 0 }));
    tally.all += weight;
    if (wanted) tally.wanted += weight;
  }

  /** Lets earlier rounds count for less, since they came from a worse flow. */
  fade(factor: number): void {
    if (factor === 0) this.#rows.clear();
    for (const { byFold } of this.#rows.values()) {
      for (const tally of byFold.values()) {
        tally.all *= factor;
        tally.wanted *= factor;
      }
    }
  }

  /**
   * Each weight is a part that all bindings share plus a binding's own part. Both are pulled toward their priors, so a
   * binding with few examples behaves like the others.
   */
  fit(priors: Record<string, number>, leaveOutFold?: number): Weights {
    const terms = this.#terms;
    const sharedFacts = [...new Set(terms.map(({ fact }) => fact))].filter((fact) => !isParticular(fact));
    const sharedIndex = new Map(sharedFacts.map((fact, i) => [fact, terms.length + i]));
    const parent = Int32Array.from(terms, ({ fact }) => sharedIndex.get(fact) ?? -1);
    const centre = Float64Array.from([...terms.map(() => 0), ...sharedFacts.map((fact) => priors[fact] ?? 0)]);
    const pull = Float64Array.from([
      ...terms.map(({ fact }) => (fact === BASE_RATE ? T.biasL2 : cueWordOf(fact) ? T.wordL2 : T.ownL2)),
      ...sharedFacts.map(() => T.sharedL2),
    ]);
    const rows = [...this.#rows.values()].flatMap(({ terms, byFold }) => {
      const row = { terms, wanted: 0, all: 0 };
      for (const [fold, { wanted, all }] of byFold) {
        if (fold === leaveOutFold) continue;
        row.wanted += wanted;
        row.all += all;
      }
      return row.all > 0 ? [row] : [];
    });

    const total = (point: Float64Array) =>
      Float64Array.from(parent, (shared, i) => (point[i] ?? 0) + (shared < 0 ? 0 : (point[shared] ?? 0)));
    /** Adds an amount to a row's own terms; `shareUp` then passes the sums on to the shared ones. */
    const spread = (into: Float64Array, row: Int32Array, amount: number) => {
      for (let i = 0; i < row.length; i++) {
        const term = row[i] ?? 0;
        into[term] = (into[term] ?? 0) + amount;
      }
    };
    const shareUp = (into: Float64Array) => {
      for (const [i, shared] of parent.entries()) if (shared >= 0) into[shared] = (into[shared] ?? 0) + (into[i] ?? 0);
    };
    const objective = (point: Float64Array, gradient: Float64Array) => {
      const weights = total(point);
      gradient.fill(0);
      let loss = 0;
      for (const { terms, wanted, all } of rows) {
        let logOdds = 0;
        for (let i = 0; i < terms.length; i++) logOdds += weights[terms[i] ?? 0] ?? 0;
        loss += all * (Math.max(logOdds, 0) + Math.log1p(Math.exp(-Math.abs(logOdds)))) - wanted * logOdds;
        spread(gradient, terms, all * logistic(logOdds) - wanted);
      }
      shareUp(gradient);
      for (let i = 0; i < point.length; i++) {
        const [away, strength] = [(point[i] ?? 0) - (centre[i] ?? 0), pull[i] ?? 0];
        loss += (strength * away * away) / 2;
        gradient[i] = (gradient[i] ?? 0) + strength * away;
      }
      return loss;
    };
    const curvature = new Float64Array(centre.length);
    for (const row of rows) spread(curvature, row.terms, row.all * 0.02);
    shareUp(curvature);

    const point = minimise(
      objective,
      centre,
      curvature.map((value, i) => value + (pull[i] ?? 0)),
    );
    const weights = total(point);
    const own = new Map<string, Record<string, number>>();
    for (const [i, { binding, fact }] of terms.entries()) {
      const record = entryOf(own, binding, () => ({}));
      if (Math.abs(point[i] ?? 0) >= 0.02) Object.assign(record, { [fact]: rounded(weights[i]) });
    }
    const shared = sharedFacts.map((fact) => [fact, rounded(point[sharedIndex.get(fact) ?? 0])]);
    return { shared: { ...priors, ...Object.fromEntries(shared) }, own };
  }
}

const rounded = (weight = 0): number => Math.round(weight * 100) / 100 || 0;
