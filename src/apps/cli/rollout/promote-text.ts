import type { LookupVerdict } from "../../../core/evaluate/promote/promote.ts";
import { timesUsed } from "../../../core/review/wording.ts";
import { percent, plural } from "../../../util/text.ts";
import type { PromotionReport } from "../../../workflows/promote.ts";
import { replacedInWords } from "../shared/flows.ts";

const HEADINGS = [
  { verdict: "kept", inFlow: true, heading: "Kept" },
  { verdict: "dropped", inFlow: false, heading: "Dropped" },
  { verdict: "needs-more-sessions", inFlow: true, heading: "Needs more sessions (left in for now)" },
  { verdict: "needs-more-sessions", inFlow: false, heading: "Needs more sessions (left out for now)" },
];

export function promotionInWords(report: PromotionReport): string {
  const { sessions, servedSessions, lookups, out, replaced } = report;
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

function evidence({ verdict, made, used, sessions, bounds, threshold, moreSessions }: LookupVerdict): string {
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
