import { plural } from "../../util/text.ts";
import { CHANGE_KINDS, type Change, type FlowDiff } from "./diff.ts";

const MAX_DRIFT_LISTED = 6;

export function diffHeadline({ changes, drift }: FlowDiff): string {
  if (changes.length > 0) return `${plural(changes.length, "change")} to review.`;
  return drift.length > 0 ? "Nothing to review." : "Nothing to review: the flows make the same lookups.";
}

/** The changes under their headings, the riskiest first and the drift last. */
export function diffSections({ changes, drift }: FlowDiff): { heading: string; lines: string[] }[] {
  const linesOf = (some: Change[]) => some.map(({ text }) => text);
  const more = drift.length > MAX_DRIFT_LISTED ? [`and ${drift.length - MAX_DRIFT_LISTED} more`] : [];
  return [
    ...Object.entries(CHANGE_KINDS).map(([kind, heading]) => ({
      heading,
      lines: linesOf(changes.filter((change) => change.kind === kind)),
    })),
    { heading: "Drift too small to matter", lines: [...linesOf(drift.slice(0, MAX_DRIFT_LISTED)), ...more] },
  ].filter(({ lines }) => lines.length > 0);
}

export function diffInWords(diff: FlowDiff): string {
  const sections = diffSections(diff).map(({ heading, lines }) => [heading, ...lines].join("\n  "));
  return [diffHeadline(diff), ...sections].join("\n\n");
}
