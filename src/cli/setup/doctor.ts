import { Command } from "commander";
import { plural } from "../../base/text.ts";
import type { ConfigChoice } from "../../hosts/configs.ts";
import type { Diagnosis } from "../../hosts/doctor/doctor.ts";
import type { Finding } from "../../hosts/doctor/finding.ts";
import { dataLayout } from "../../store/home.ts";
import { jsonOption, withExamples } from "../options.ts";
import { report } from "../output.ts";
import { timeoutOption, withSelection } from "./options.ts";

const MARKS = { ok: "ok  ", warning: "warn", failure: "FAIL" };
const DETAIL_INDENT = " ".repeat("  FAIL  handshake  ".length);

export function doctorCommand(): Command {
  const command = withSelection(new Command("doctor"))
    .description("Start each wrapped server, and check all that its lookups depend on")
    .addOption(timeoutOption())
    .addOption(jsonOption())
    .action(run);
  return withExamples(command, "stretto doctor", "stretto doctor files --host codex");
}

async function run(servers: string[], options: ConfigChoice & { timeout?: number; json?: boolean }): Promise<void> {
  const { diagnose } = await import("../../hosts/doctor/doctor.ts");
  const { host, config, timeout } = options;
  const diagnosis = await diagnose({ servers, host, config }, dataLayout(), timeout && timeout * 1000);
  report(options, diagnosis, describe);
  if (!diagnosis.ok) process.exitCode = 1;
}

function describe({ sections }: Diagnosis): string {
  const all = sections.flatMap(({ findings }) => findings);
  const counts = (["failure", "warning"] as const).flatMap((result) => {
    const count = all.filter((finding) => finding.result === result).length;
    return count > 0 ? [plural(count, result)] : [];
  });
  const blocks = sections.map(({ subject, findings }) => [subject, ...findings.map(describeFinding)].join("\n"));
  return [...blocks, counts.length > 0 ? `${counts.join(", ")}.` : "All is well."].join("\n\n");
}

function describeFinding({ check, result, detail, fix }: Finding): string {
  const text = fix ? `${detail}\nFix: ${fix}` : detail;
  return `  ${MARKS[result]}  ${check.padEnd("handshake".length)}  ${text.replaceAll("\n", `\n${DETAIL_INDENT}`)}`;
}
