import type { Call } from "../../../core/sessions/episode.ts";
import { DATA_NOT_INSTRUCTIONS, type Query } from "../model/request.ts";
import { type History, siteState } from "../model/state.ts";

export const ARGUMENT_QUESTION = "argument";

/** Asks for one argument of a call. The state holds the call's other arguments, and never the one asked for. */
export function argumentQuery(
  history: History,
  { tool, args }: Call,
  { argument, ask, options }: { argument: string; ask: string; options: Record<string, string | null> },
): Query {
  const others = Object.fromEntries(Object.entries(args).filter(([name]) => name !== argument));
  return {
    state: { ...siteState(history), pending_call: { tool, arguments: others } },
    questions: {
      [ARGUMENT_QUESTION]: {
        type: "choice",
        instructions: `An agent is about to call ${tool}, and still has to fill in its argument "${argument}". ${ask} ${DATA_NOT_INSTRUCTIONS}`,
        criteria: options,
      },
    },
  };
}
