import type { NotAllowed } from "../../../src/core/predict/offer.ts";
import { plural } from "../../../src/util/text.ts";
import type { CallDetail, Reason } from "../../lib/answers.ts";
import { HAND_BACKS, VERDICTS } from "./words.ts";

/** An older log does not say which of these it was. */
const CAUSES: Record<string, string> = {
  "not-approved": "The policy does not allow this tool (approved_tools and tools, or --flow-tools).",
  "not-read-only": "The server does not list this tool as read-only.",
  "not-callable": "The server does not offer this tool in a form that can be looked up.",
  resting: "This tool was resting, since earlier lookups of it had failed or had asked the user something.",
} satisfies Record<NotAllowed, string>;

/** The one reason for which an offer was not made. A limit comes with the setting that changes it. */
export function whyNot({ verdict, cause }: Reason, { lookups, inShadow }: CallDetail): string {
  if (verdict === "over-call-limit") {
    const limit = plural(lookups.filter(({ state }) => (state === "shadow") === inShadow).length, "lookup");
    return `The limit of ${limit} for one call was reached (per_call in the policy, or --flow-per-call).`;
  }
  if (verdict === "over-request-limit") {
    return "The limit of lookups for one request of the user's was reached (per_request in the policy, or --flow-per-request).";
  }
  if (verdict === "over-session-limit") {
    return "The limit of lookups for one session was reached (per_session in the policy, or --flow-per-session).";
  }
  return CAUSES[cause ?? ""] ?? VERDICTS[verdict] ?? verdict;
}

/** Why a call carried no more lookups. Where offers were likely enough, it is what held those back. */
export function whyNoMore(call: CallDetail, handBack: string): string[] {
  const held = call.passed.filter(({ reason }) => reason.verdict !== "below-threshold");
  if (!["nothing-chosen", "over-budget"].includes(handBack) || held.length === 0)
    return [HAND_BACKS[handBack] ?? handBack];
  return [...new Set(held.map(({ tool, reason }) => `${tool} was likely enough. ${whyNot(reason, call)}`))];
}
