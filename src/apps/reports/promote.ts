import type { LookupVerdict } from "../../core/evaluate/promote/promote.ts";
import { timesUsed } from "../../core/review/wording.ts";
import { percent, plural } from "../../util/text.ts";
import type { PromotionReport } from "../../workflows/promote.ts";
import { SUGGESTED_HOLDOUT } from "../../workflows/setup/next-step.ts";
import { report } from "../terminal/output.ts";
import { commandLine, nextStep, SOME_SERVER } from "./next.ts";
import { replacedInWords } from "./replaced.ts";

const HEADINGS = [
  { verdict: "kept", inFlow: true, heading: "Kept" },
  { verdict: "dropped", inFlow: false, heading: "Dropped" },
  { verdict: "needs-more-sessions", inFlow: true, heading: "Needs more sessions (left in for now)" },
  { verdict: "needs-more-sessions", inFlow: false, heading: "Needs more sessions (left out for now)" },
];

export function printPromotion(
  { report: promotion, server = SOME_SERVER }: { report: PromotionReport; server?: string },
  input: { flow?: string; out?: string; json?: boolean },
): void {
  report(input, promotion, promotionInWords);
  if (promotion.lookups.some(({ inFlow }) => inFlow)) {
    const serve = commandLine("wrap", server, "--flow", input.out, "--holdout", SUGGESTED_HOLDOUT);
    nextStep(input, "serve it, with a holdout to measure the saving", serve);
  } else if (promotion.lookups.some(({ verdict }) => verdict === "needs-more-sessions")) {
    const shadow = commandLine("wrap", server, "--flow", input.flow, "--shadow");
    nextStep(input, "gather more sessions in shadow, and promote again", shadow);
  } else {
    nextStep(input, "learn a flow from the newer sessions", commandLine("learn", server));
  }
}

function promotionInWords(promotion: PromotionReport): string {
  const { sessions, servedSessions, lookups, out, replaced } = promotion;
  const served = servedSessions > 0 ? ` Passed over ${servedSessions} served, in which use cannot be seen.` : "";
  return [
    `Replayed ${plural(sessions, "session")}.${served}`,
    ...HEADINGS.flatMap(({ verdict, inFlow, heading }) => {
      const lines = lookups
        .filter((it) => it.verdict === verdict && it.inFlow === inFlow)
        .flatMap((it) => [`  ${it.binding}`, `    ${evidence(it)}`]);
      return lines.length > 0 ? ["", heading, ...lines] : [];
    }),
    "",
    out === undefined ? "No lookup is proven, so nothing was written." : `Wrote ${out}.`,
    ...replacedInWords(replaced),
  ].join("\n");
}

function evidence(lookup: LookupVerdict): string {
  const { verdict, made, used, harmful, sessions, bounds, threshold, moreSessions } = lookup;
  if (harmful) return `harm: ${harmful} of ${plural(made, "result")} would have differed from the agent's own`;
  if (made === 0) return "never made in these sessions";
  const [low, high, bar] = [...bounds, threshold].map((share) => percent(share, 0));
  const outlook = moreSessions
    ? `about ${moreSessions} more would decide it`
    : `too near the threshold of ${bar} to tell`;
  const reason = {
    kept: `at least ${low}, against a threshold of ${bar}`,
    dropped: `at most ${high}, against a threshold of ${bar}`,
    "needs-more-sessions": outlook,
  }[verdict];
  return `${timesUsed(used, made)} in ${plural(sessions, "session")}: ${reason}`;
}
