import type { Audit } from "../../../core/evaluate/audit/audit.ts";
import { wholeNumber } from "../../../util/flag.ts";
import { RECENT_SESSIONS, runAudit } from "../../../workflows/audit.ts";
import { commandWith } from "../../terminal/command.ts";
import { EXIT_FINDING } from "../../terminal/exit.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { flowFlag } from "../shared/flows.ts";
import { INPUT_FLAGS, inputOf, SERVER_OPERAND } from "../shared/inputs.ts";
import { commandLine, nextStep, SOME_SERVER } from "../shared/next.ts";
import { limitsOf, POLICY_FLAGS } from "../shared/policy-flags.ts";
import { auditInWords } from "./audit-text.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, POLICY_FLAGS)
  .description("It exits with 1 on drift.")
  .addArgument(SERVER_OPERAND)
  .addOption(flowFlag("inUse"))
  .option("--last <N>", `only the newest sessions (default: ${RECENT_SESSIONS}; with --sessions, all)`, wholeNumber(1));

command.action(async (name, flags) => {
  const { report: audit, server = SOME_SERVER } = await runAudit({ ...inputOf(name, flags), limits: limitsOf(flags) });
  report(flags, audit, auditInWords);
  if (audit.drift) process.exitCode = EXIT_FINDING;
  nextStep(flags, ...stepAfter(audit, server));
});

function stepAfter({ findings }: Audit, server: string): [string, string] {
  if (findings.length === 0) return ["see where the server stands", commandLine("status", server)];
  return findings.every(({ kind }) => kind === "repeated" || kind === "failing")
    ? ["check the host and the server", commandLine("doctor", server)]
    : ["learn again, best from the sessions since the change", commandLine("learn", server)];
}
