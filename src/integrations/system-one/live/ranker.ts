import { warn } from "../../../mcp/stderr.ts";
import type { Ranker, RankingInput } from "../../../runtime/adapter.ts";
import { within } from "../../../util/wait.ts";
import { decisionQuery, opinionOf } from "../arbiter/question.ts";
import { rank } from "../arbiter/rank.ts";
import { arbiterRecord } from "../arbiter/record.ts";
import { noAnswer } from "../model/failure.ts";
import type { Oracle } from "../model/oracle.ts";
import type { Histories } from "./history.ts";

/** A service that is this often late in a row is left alone for a while, so that it cannot slow every call. */
const MAX_LATE_IN_A_ROW = 3;
const REST_MS = 30_000;
/** The arbiter gets this share of the time that is left, so that the lookups can still be made without it. */
const TIME_SHARE = 0.5;
/** Once it is told to stop, it has a moment to report why it has no answer. */
const OVERRUN = 1.25;

/** Ranks a flow's offers with its arbiter. Without an answer they keep the chances that `reach` gave them. */
export function arbiterRanker(oracle: Oracle, histories: Histories): Ranker {
  let warned = false;
  let lateInARow = 0;
  let restUntilMs = 0;
  return async (input) => {
    const waitMs = Math.ceil(TIME_SHARE * input.leftMs);
    const unranked = { offers: input.offers };
    const ranking = ask(input, AbortSignal.timeout(waitMs)).catch(() => unranked);
    return (await within(OVERRUN * waitMs, ranking)) ? ranking : unranked;
  };

  async function ask({ flow, offers, after, result, lookups }: RankingInput, signal: AbortSignal): ReturnType<Ranker> {
    const { arbiter } = flow;
    if (!arbiter) return { offers };
    const startedMs = performance.now();
    // An anonymous call has no history but itself.
    const own = after.conversation.isAnonymous ? [{ ...after.call, result }] : [];
    const history = histories.of(after.conversation, [...own, ...lookups]);
    const request = oracle.prepare(decisionQuery(flow, arbiter.predicates, offers, history));
    const resting = startedMs < restUntilMs;
    const reply = resting
      ? ((await oracle.recall(request)) ?? noAnswer("too-slow"))
      : await oracle.ask(request, signal);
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
  }
}
