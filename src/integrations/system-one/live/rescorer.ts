import type { Rescorer } from "../../proxy/extensions.ts";
import type { Options } from "../../proxy/options.ts";
import { warn } from "../../proxy/stderr.ts";
import { decisionQuery, opinionOf } from "../arbiter/question.ts";
import { rank } from "../arbiter/rank.ts";
import { arbiterRecord } from "../arbiter/record.ts";
import { failure } from "../model/failure.ts";
import { historyOf, openOracle } from "./open.ts";

/** A service that is this often late in a row is left alone for a while, so that it cannot slow every call. */
const MAX_LATE_IN_A_ROW = 3;
const REST_MS = 30_000;

/** Ranks a flow's offers with its arbiter. Without an answer they keep the chances that `reach` gave them. */
export function arbiterRescorer(options: Options): Rescorer {
  const oracle = openOracle(options);
  let warned = false;
  let lateInARow = 0;
  let restUntilMs = 0;
  return async ({ flow, offers, signal, ...conversation }) => {
    const { arbiter } = flow;
    if (!arbiter) return { offers };
    const startedMs = performance.now();
    const request = oracle.prepare(decisionQuery(flow, arbiter.predicates, offers, historyOf(conversation)));
    const resting = startedMs < restUntilMs;
    const reply = resting ? ((await oracle.recall(request)) ?? failure("too-slow")) : await oracle.ask(request, signal);
    if (!resting && !reply.cached) lateInARow = reply.failure?.kind === "too-slow" ? lateInARow + 1 : 0;
    if (!resting && lateInARow >= MAX_LATE_IN_A_ROW) restUntilMs = performance.now() + REST_MS;

    const asked = { cache_key: request.key, ms: Math.round(performance.now() - startedMs) };
    if (reply.failure) {
      if (!warned) warn(`the arbiter has no answer: ${reply.failure.cause}. Lookups fall back to reach until it has.`);
      warned = true;
      return { offers, log: { unanswered: reply.failure.cause, ...asked } };
    }
    const opinion = opinionOf(reply.response.answers, arbiter.predicates, offers);
    const ranked = rank(arbiter, offers, opinion);
    const record = arbiterRecord(reply.response.model, opinion, offers, ranked);
    return { offers: ranked, log: { ...record, cached: reply.cached, ...asked } };
  };
}
