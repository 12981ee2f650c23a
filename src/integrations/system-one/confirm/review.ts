import type { Episode } from "../../../core/sessions/episode.ts";
import { callsWithHistory, confirmationState, exchangeOf } from "../model/state.ts";
import type { Survey } from "../model/survey.ts";
import { checkProposal } from "./proposal.ts";
import { chanceConfirmed, confirmationQuery } from "./question.ts";
import { assents } from "./word-list.ts";

export type ConfirmReport = Awaited<ReturnType<typeof reviewWrites>>;
export type JudgedWrite = ConfirmReport["disagreements"][number];
export type CheckCounts = Omit<ConfirmReport["byTool"][number], "tool">;

export interface ReviewOptions {
  isJudged: (tool: string) => boolean;
  threshold: number;
  /** Without one, only the word list and the proposal check run. */
  survey?: Survey;
}

/** Runs the confirmation judge over recorded writes. */
export async function reviewWrites(episodes: Episode[], options: ReviewOptions) {
  const { isJudged, threshold, survey } = options;
  const writes = callsWithHistory(episodes, isJudged);
  const heard = writes.flatMap((write) => {
    const exchange = exchangeOf(write.history);
    return exchange ? [{ ...write, exchange }] : [];
  });
  const replies = await survey?.askAll(heard.map(({ exchange, call }) => confirmationQuery(exchange, call)));
  const judged = heard.map(({ episode, call, exchange, history }, index) => {
    const answers = replies?.[index]?.response?.answers;
    const state = confirmationState(exchange, call);
    return {
      episode,
      tool: call.tool,
      arguments: call.args,
      agentSaidLast: state.agent_said_last,
      customerReplied: state.customer_replied,
      assent: assents(exchange.user),
      flagged: checkProposal(call, exchange, history.calls),
      /** Null when the model was not asked, or did not answer. */
      probability: (answers && chanceConfirmed(answers)) ?? null,
    };
  });
  type Judged = (typeof judged)[number];
  const modelDoubts = ({ probability }: Judged) => probability !== null && probability < threshold;
  const count = (all: unknown[], some: Judged[]) => ({
    writes: all.length,
    /** Writes with something said before them. The counts below are of these. */
    judged: some.length,
    noAssent: some.filter(({ assent }) => !assent).length,
    flagged: some.filter(({ flagged }) => flagged.length > 0).length,
    answered: some.filter(({ probability }) => probability !== null).length,
    belowThreshold: some.filter(modelDoubts).length,
  });
  const isDoubted = (write: Judged) => !write.assent || write.flagged.length > 0 || modelDoubts(write);
  // The proposal check looks only at which record was meant, so its silence does not outvote the other two.
  const isUnconfirmed = (write: Judged) =>
    !write.assent && (write.probability === null ? write.flagged.length > 0 : modelDoubts(write));
  return {
    sessions: episodes.length,
    threshold,
    ...count(writes, judged),
    byTool: [...new Set(writes.map(({ call }) => call.tool))].sort().map((tool) => ({
      tool,
      ...count(
        writes.filter(({ call }) => call.tool === tool),
        judged.filter((write) => write.tool === tool),
      ),
    })),
    /** Writes that one check doubts and another passes. */
    disagreements: judged.filter((write) => isDoubted(write) && !isUnconfirmed(write)),
    /** Writes that the word list and the model both doubt; without the model's answer, both other checks. */
    doubtedByAll: judged.filter(isUnconfirmed),
  };
}
