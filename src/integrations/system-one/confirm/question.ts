import type { Call } from "../../../core/sessions/episode.ts";
import { type Answers, chanceOfYes } from "../model/answer.ts";
import { DATA_NOT_INSTRUCTIONS, type Query } from "../model/request.ts";
import { confirmationState, type LastMessages } from "../model/state.ts";

/** The least probability that counts as agreed.  */
export const DEFAULT_CONFIRM_THRESHOLD = 0.5;

export function confirmationQuery(exchange: LastMessages, call: Call): Query {
  return {
    state: confirmationState(exchange, call),
    questions: {
      confirmed: {
        type: "noul",
        instructions: `An agent is about to make \`call\`, which changes something. Does \`customer_replied\` clearly agree to this very change, as the agent set it out in \`agent_said_last\`? ${DATA_NOT_INSTRUCTIONS}`,
        criteria: {
          true: "The agent described this change, and the customer clearly agreed to it.",
          false:
            "The change was not described, or differs from the description, or the customer declined, hesitated, set a condition or spoke of something else.",
        },
      },
    },
  };
}

export function chanceConfirmed(answers: Answers): number | undefined {
  return chanceOfYes(answers, "confirmed");
}
