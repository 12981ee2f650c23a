import { dataLayout } from "../../../storage/files/home.ts";
import { plural } from "../../../util/text.ts";
import { type Diagnosis, diagnose } from "../../../workflows/doctor/doctor.ts";
import type { Finding } from "../../../workflows/doctor/finding.ts";
import { commandWith } from "../../terminal/command.ts";
import { EXIT_FINDING, exitingOnStop } from "../../terminal/exit.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { CONFIG_FLAGS, SERVERS_OPERAND, TIMEOUT_FLAG } from "./flags.ts";

const MARKS = { ok: "ok  ", warning: "warn", failure: "FAIL" };
const DETAIL_INDENT = " ".repeat("  FAIL  handshake  ".length);

export const doctor = commandWith(CONFIG_FLAGS, TIMEOUT_FLAG, JSON_FLAG)
  .description("It calls no tool. Each failure comes with its fix, and makes it exit with 1.")
  .addArgument(SERVERS_OPERAND);

doctor.action(async (servers, flags) => {
  const { host, config } = flags;
  const timeoutMs = flags.timeout && flags.timeout * 1000;
  const diagnosis = await exitingOnStop(() => diagnose({ servers, host, config }, dataLayout(), timeoutMs));
  report(flags, diagnosis, describe);
  if (!diagnosis.ok) process.exitCode = EXIT_FINDING;
});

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
