import { percent, plural } from "../../base/text.ts";
import { timesUsed } from "../../flow/review/wording.ts";
import type { LookupVerdict, Promotion } from "../../replay/promote/promote.ts";
import { type Replaced, replacedInWords } from "../save-flow.ts";

interface PromotionReport extends Omit<Promotion, "flow"> {
  out?: string;
  replaced?: Replaced;
}

export function promotionInWords(report: PromotionReport, { keepUnproven }: { keepUnproven?: boolean }): string {
  const { sessions, servedSessions, lookups, out, replaced } = report;
  const headings: [LookupVerdict["verdict"], string][] = [
    ["kept", "Kept"],
    ["dropped", "Dropped"],
    ["needs-more-sessions", `Needs more sessions (${keepUnproven ? "left in" : "left out for now"})`],
  ];
  const served = servedSessions > 0 ? ` Passed over ${servedSessions} served, in which use cannot be seen.` : "";
  return [
    `Replayed ${plural(sessions, "session")}.${served}`,
    ...headings.flatMap(([verdict, heading]) => {
      const lines = lookups
        .filter((it) => it.verdict === verdict)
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
