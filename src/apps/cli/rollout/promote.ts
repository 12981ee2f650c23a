import { runPromote } from "../../../workflows/promote.ts";
import { inputOf } from "../../reports/input.ts";
import { printPromotion } from "../../reports/promote.ts";
import { commandWith } from "../../terminal/command.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { flowFlag, outFlow } from "../shared/flows.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";
import { limitsOf, POLICY_FLAGS } from "../shared/policy-flags.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, POLICY_FLAGS)
  .description("The sessions may be shadowed or plainly recorded.")
  .addArgument(SERVER_OPERAND)
  .addOption(flowFlag("candidate"))
  .addOption(outFlow)
  .option("--keep-unproven", "also keep the lookups that need more sessions");

command.action(async (name, flags) => {
  printPromotion(await runPromote({ ...inputOf(name, flags), limits: limitsOf(flags) }), flags);
});
