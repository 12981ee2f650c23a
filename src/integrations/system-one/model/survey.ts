import pLimit from "p-limit";
import { entryOf } from "../../../util/collections.ts";
import { Budget, estimatedDollars } from "./budget.ts";
import { type Failure, type FailureKind, noAnswer } from "./failure.ts";
import type { Oracle, OracleReply } from "./oracle.ts";
import type { OracleRequest, Query } from "./request.ts";

/** After this many failures in a row, the rest would fail too. */
const MAX_FAILURES_IN_A_ROW = 8;
const FINAL_FAILURES: FailureKind[] = ["no-key", "bad-key", "over-budget"];

export type CostEstimate = Record<"requests" | "cached" | "dollars", number>;
export type SurveyCounts = Survey["tally"];

export interface SurveyOptions {
  budgetDollars: number;
  concurrency: number;
  /** Sees each distinct request once, whether or not it is sent. */
  onRequest?: (request: OracleRequest) => void;
  onEstimate?: (estimate: CostEstimate) => void;
  onProgress?: (done: number, total: number) => void;
}

/** One offline run's questions: each is asked once, within a budget, and what is cached costs nothing. */
export class Survey {
  readonly oracle: Oracle;
  /** Why requests went unanswered, by cause. */
  readonly failures = new Map<string, { failure: Failure; count: number }>();
  /** Set once the run has stopped sending. The cache still answers. */
  stopped: Failure | undefined;
  readonly #options: SurveyOptions;
  readonly #budget: Budget;
  readonly #replies = new Map<string, Promise<OracleReply>>();
  readonly #counts = { cached: 0, asked: 0, unanswered: 0 };
  #failuresInARow = 0;

  constructor(oracle: Oracle, options: SurveyOptions) {
    this.oracle = oracle;
    this.#options = options;
    this.#budget = new Budget(options.budgetDollars, options.concurrency);
  }

  /** Counts of distinct requests. `asked` are those that the service answered in this run. */
  get tally() {
    return { requests: this.#replies.size, ...this.#counts, spentDollars: this.#budget.spentDollars };
  }

  /** Announces what the queries would cost, and sends none. */
  async estimate(queries: Iterable<Query>): Promise<void> {
    const estimate = { requests: 0, cached: 0, dollars: 0 };
    const seen = new Set<string>();
    for (const query of queries) {
      const request = this.oracle.prepare(query);
      if (seen.has(request.key)) continue;
      seen.add(request.key);
      estimate.requests++;
      if (await this.oracle.recall(request)) estimate.cached++;
      else estimate.dollars += estimatedDollars(request);
    }
    this.#options.onEstimate?.(estimate);
  }

  /** Announces the cost, then gives one reply for each query, in their order. */
  async askAll(queries: Query[]): Promise<OracleReply[]> {
    await this.estimate(queries);
    return this.map(queries, (query) => this.ask(query));
  }

  /** Works through items that ask questions, as many at a time as may be in flight, and keeps their order. */
  map<Item, Result>(items: Item[], work: (item: Item) => Promise<Result>): Promise<Result[]> {
    const limit = pLimit(this.#options.concurrency);
    let done = 0;
    return Promise.all(
      items.map((item) => limit(work, item).finally(() => this.#options.onProgress?.(++done, items.length))),
    );
  }

  ask(query: Query): Promise<OracleReply> {
    const request = this.oracle.prepare(query);
    const known = this.#replies.get(request.key);
    if (known) return known;
    this.#options.onRequest?.(request);
    const reply = this.oracle.recall(request).then(async (hit) => this.#count(hit ?? (await this.#send(request))));
    this.#replies.set(request.key, reply);
    return reply;
  }

  async #send(request: OracleRequest): Promise<OracleReply> {
    const unsent = this.oracle.cannotSend ?? this.stopped;
    if (unsent) return this.#watch({ failure: unsent });
    const reservation = await this.#budget.admit(request);
    if (!reservation) return this.#watch(noAnswer("over-budget"));
    if (this.stopped) {
      reservation.settle(0);
      return { failure: this.stopped };
    }
    const reply = this.#watch(await this.oracle.send(request, { onLost: reservation.lose }));
    // Behind a response that we cannot use, the service may have done the work.
    const unbilled = reply.failure && reply.failure.kind !== "bad-answer";
    reservation.settle(unbilled ? 0 : reply.response?.usage.input_tokens || undefined);
    return reply;
  }

  #watch(reply: OracleReply): OracleReply {
    const kind = reply.failure?.kind;
    if (kind === "not-cached" || kind === "too-large") return reply;
    this.#failuresInARow = kind ? this.#failuresInARow + 1 : 0;
    if (kind && (FINAL_FAILURES.includes(kind) || this.#failuresInARow >= MAX_FAILURES_IN_A_ROW)) {
      this.stopped ??= reply.failure;
    }
    return reply;
  }

  #count(reply: OracleReply): OracleReply {
    this.#counts[reply.failure ? "unanswered" : reply.cached ? "cached" : "asked"]++;
    const { failure } = reply;
    if (failure) entryOf(this.failures, failure.cause, () => ({ failure, count: 0 })).count++;
    return reply;
  }
}
