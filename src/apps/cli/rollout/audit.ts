import { wholeNumber } from "../../../util/flag.ts";
import { RECENT_SESSIONS, runAudit } from "../../../workflows/audit.ts";
import { printAudit } from "../../reports/audit.ts";
import { inputOf } from "../../reports/input.ts";
import { commandWith } from "../../terminal/command.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { flowFlag } from "../shared/flows.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";
import { limitsOf, POLICY_FLAGS } from "../shared/policy-flags.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, POLICY_FLAGS)
  .description("It exits with 1 on drift.")
  .addArgument(SERVER_OPERAND)
  .addOption(flowFlag("inUse"))
  .option("--last <N>", `only the newest sessions (default: ${RECENT_SESSIONS}; with --sessions, all)`, wholeNumber(1));

command.action(async (name, flags) => {
  printAudit(await runAudit({ ...inputOf(name, flags), limits: limitsOf(flags) }), flags);
});
