import type { Audit } from "../../../core/evaluate/audit/audit.ts";
import { percent, plural } from "../../../util/text.ts";
import { paragraphs, section } from "../../terminal/table.ts";

const REPLAYED_COLUMNS = ["After", "Looks up", "Made", "Used", "Predicted", "Observed"];
const SERVED_COLUMNS = ["Looked up", "Made", "Failed", "Delivered", "Repeated by the agent"];

export function auditInWords({ drift, sessions, servedSessions, findings, notes, lookups, served }: Audit): string {
  const share = (value?: number) => (value === undefined ? "-" : percent(value, 0));
  const from = `going by ${plural(sessions, "session")}`;
  const replayed = lookups
    .filter(({ made }) => made > 0)
    .map((it) => [it.site, it.tool, it.made, it.used, share(it.predicted), share(it.observed)]);
  const delivered = served
    .filter(({ made }) => made > 0)
    .map((it) => [it.tool, it.made, it.failed, it.delivered, it.repeated]);
  return paragraphs(
    drift
      ? [`The flow has drifted, ${from}:`, ...findings.map(({ text }) => text)].join("\n  ")
      : `The flow still fits, ${from}.`,
    section(
      `Replayed on ${plural(sessions - servedSessions, "session")} that had no lookups`,
      replayed,
      REPLAYED_COLUMNS,
    ),
    section(`In ${plural(servedSessions, "served session")}`, delivered, SERVED_COLUMNS),
    notes.join("\n"),
  );
}
