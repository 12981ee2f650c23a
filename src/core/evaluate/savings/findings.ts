import { percent, plural } from "../../../util/text.ts";
import type { Comparison } from "./compare.ts";
import { CHARS_PER_TOKEN } from "./usage.ts";

/** From this share of repeats, the agent does not seem to see what we deliver. */
const TELLING_REPEATS = 0.3;

export type SavingsVerdict = "saves" | "costs" | "no-difference" | "too-little-data" | "no-holdout" | "not-served";

export interface Findings {
  verdict: SavingsVerdict;
  /** Those compared, and those left out because they were not randomised with them. */
  conversations: { served: number; holdout: number; leftOut: number };
  /** False where the groups were not drawn by lot, so that something other than the flow may set them apart. */
  randomised: boolean;
  /** False where most conversations show only the turns that called tools. */
  repliesSeen: boolean;
  /** Per conversation. `serverCalls` are the agent's calls and our lookups together. */
  measured?: Record<"turns" | "toolCalls" | "serverCalls" | "tokens", Comparison> & { money?: Comparison };
  /** About how many more conversations a verdict needs. */
  moreConversations?: number;
  /** Over all served conversations. It is an estimate of the saving at best: a lookup's use cannot be seen. */
  delivered: {
    conversations: number;
    lookups: number;
    repeated: number;
    tokens: number;
    estimatedTurnsSavedAtMost: number;
  };
}

export const turnsName = ({ repliesSeen }: Findings): string => (repliesSeen ? "LLM turns" : "tool-calling turns");

export function verdictInWords(findings: Findings): string {
  const { verdict, conversations, measured, moreConversations = 0, delivered, randomised } = findings;
  const turns = turnsName(findings);
  const more = plural(moreConversations, "more conversation");
  if (verdict === "not-served") return "No conversation has been served yet, so there is no saving to measure.";
  if (verdict === "no-holdout") {
    const most = plural(delivered.estimatedTurnsSavedAtMost, "LLM turn");
    return `Without a holdout there is only an estimate: ${plural(delivered.lookups, "lookup")} delivered in ${plural(delivered.conversations, "conversation")}, which saved at most ${most}.`;
  }
  if (!measured) {
    return `Too little data: ${conversations.served} served and ${conversations.holdout} held out; a first comparison needs about ${more}.`;
  }
  const subject = randomised ? "Served conversations" : "Served conversations, which were not drawn by lot,";
  if (verdict === "saves") return `${subject} take ${change(measured.turns, 1, `fewer ${turns}`)}.`;
  if (verdict === "costs") return `${subject} take ${change(measured.turns, -1, `more ${turns}`)}.`;
  if (verdict === "no-difference") return `The flow makes no difference to speak of in ${turns}.`;
  return `Too little data to tell whether the flow saves ${turns}; that needs about ${more}.`;
}

function change({ share, shareInterval, saved }: Comparison, sign: number, what: string): string {
  if (!shareInterval) return `${(sign * saved).toFixed(1)} ${what} each`;
  const ends = shareInterval.map((end) => sign * end).sort((a, b) => a - b);
  return `${percent(sign * share)} ${what} (95% interval ${ends.map((end) => percent(end)).join(" to ")})`;
}

export function caveatsOf({
  verdict,
  conversations,
  randomised,
  repliesSeen,
  measured,
  delivered,
}: Findings): string[] {
  const caveats = [
    verdict === "no-holdout" &&
      "The use of a served lookup cannot be seen: the agent may never have needed it, or may have asked for several in one turn.",
    measured &&
      !randomised &&
      "The groups were not drawn by lot, so anything else that differs between them counts as the flow's doing. Use a holdout share between 0 and 1.",
    conversations.leftOut > 0 &&
      `Left out ${plural(conversations.leftOut, "conversation")} that had no holdout drawn alongside to compare with.`,
    measured &&
      !repliesSeen &&
      "The conversation was not recorded, so turns in which the agent only replied are unseen. The turns saved stand, but their share of all LLM turns is smaller.",
    measured &&
      `Tokens are an estimate: ${CHARS_PER_TOKEN} characters each, the whole session read again at every turn, and no discount for caching.`,
    delivered.repeated > TELLING_REPEATS * delivered.lookups &&
      `The agent repeated ${delivered.repeated} of the ${plural(delivered.lookups, "lookup")} that it was given, so the host may be hiding them.`,
  ];
  return caveats.filter((caveat) => typeof caveat === "string");
}
