import type { Audit } from "../../core/evaluate/audit/audit.ts";
import { percent, plural } from "../../util/text.ts";
import { EXIT_FINDING } from "../terminal/exit.ts";
import { report } from "../terminal/output.ts";
import { paragraphs, section } from "../terminal/table.ts";
import { commandLine, nextStep, SOME_SERVER } from "./next.ts";

const REPLAYED_COLUMNS = ["After", "Looks up", "Made", "Used", "Predicted", "Observed"];
const SERVED_COLUMNS = ["Looked up", "Made", "Failed", "Delivered", "Repeated by the agent"];

/** Also sets the exit code, on drift. */
export function printAudit(
  { report: audit, server = SOME_SERVER }: { report: Audit; server?: string },
  input: { json?: boolean } = {},
): void {
  report(input, audit, auditInWords);
  if (audit.drift) process.exitCode = EXIT_FINDING;
  nextStep(input, ...stepAfter(audit, server));
}

function stepAfter({ findings }: Audit, server: string): [string, string] {
  if (findings.length === 0) return ["see where the server stands", commandLine("status", server)];
  return findings.every(({ kind }) => kind === "repeated" || kind === "failing")
    ? ["check the host and the server", commandLine("doctor", server)]
    : ["learn again, best from the sessions since the change", commandLine("learn", server)];
}

function auditInWords({ drift, sessions, servedSessions, findings, notes, lookups, served }: Audit): string {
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
