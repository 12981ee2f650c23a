import type { Call } from "../../../core/sessions/episode.ts";
import { groupBy, sumOf } from "../../../util/collections.ts";
import { byText } from "../../../util/text.ts";
import { DATA_NOT_INSTRUCTIONS, type Query } from "../model/request.ts";
import { type History, siteState } from "../model/state.ts";

/** One answered choice, against what the agent did. */
export interface Guess {
  group: string;
  agreed: boolean;
  /** The chance that a guess made without the state would have agreed. */
  baseline: number;
}

export type GroupedAgreement = ReturnType<typeof agreementOf>;
export type Agreement = Omit<GroupedAgreement, "groups">;

export function agreementOf(guesses: Guess[]) {
  const count = (some: Guess[]) => ({
    answered: some.length,
    agreed: some.filter(({ agreed }) => agreed).length,
    /** How many guesses made without the state would agree, on average. */
    baseline: sumOf(some, ({ baseline }) => baseline),
  });
  const groups = [...groupBy(guesses, ({ group }) => group)].map(([name, some]) => ({ name, ...count(some) }));
  return { ...count(guesses), groups: groups.sort((a, b) => byText(a.name, b.name)) };
}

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
