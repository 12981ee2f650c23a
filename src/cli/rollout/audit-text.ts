import { percent, plural } from "../../base/text.ts";
import type { Audit } from "../../replay/audit/audit.ts";
import { table } from "../output.ts";

export function auditInWords({ drift, sessions, servedSessions, findings, notes, lookups, served }: Audit): string {
  const share = (value?: number) => (value === undefined ? "-" : percent(value, 0));
  const section = (title: string, head: string[], rows: (string | number)[][]) =>
    rows.length > 0 ? [`${title}\n${table([head, ...rows.map((row) => row.map(String))], "  ")}`] : [];
  return [
    drift
      ? [`The flow has drifted, going by ${plural(sessions, "session")}:`, ...findings.map(({ text }) => text)].join(
          "\n  ",
        )
      : `The flow still fits, going by ${plural(sessions, "session")}.`,
    ...section(
      `Replayed on the ${sessions - servedSessions} that were not served`,
      ["After", "Looks up", "Made", "Used", "Predicted", "Observed"],
      lookups
        .filter(({ made }) => made > 0)
        .map((it) => [it.site, it.tool, it.made, it.used, share(it.predicted), share(it.observed)]),
    ),
    ...section(
      `In the ${servedSessions} that were served`,
      ["Looked up", "Made", "Failed", "Delivered", "Repeated by the agent"],
      served.filter(({ made }) => made > 0).map((it) => [it.tool, it.made, it.failed, it.delivered, it.repeated]),
    ),
    ...(notes.length > 0 ? [notes.join("\n")] : []),
  ].join("\n\n");
}
