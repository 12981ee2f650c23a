import { runPromote } from "../../../workflows/promote.ts";
import { SUGGESTED_HOLDOUT } from "../../../workflows/setup/next-step.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { flowFlag, outFlow } from "../shared/flows.ts";
import { INPUT_FLAGS, inputOf, SERVER_OPERAND } from "../shared/inputs.ts";
import { commandLine, nextStep, SOME_SERVER } from "../shared/next.ts";
import { limitsOf, POLICY_FLAGS } from "../shared/policy-flags.ts";
import { promotionInWords } from "./promote-text.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, POLICY_FLAGS)
  .description("The sessions may be shadowed or plainly recorded.")
  .addArgument(SERVER_OPERAND)
  .addOption(flowFlag("candidate"))
  .addOption(outFlow)
  .option("--keep-unproven", "also keep the lookups that need more sessions");

command.action(async (name, flags) => {
  const { report: promotion, server = SOME_SERVER } = await runPromote({
    ...inputOf(name, flags),
    limits: limitsOf(flags),
  });
  report(flags, promotion, promotionInWords);
  if (promotion.lookups.some(({ inFlow }) => inFlow)) {
    const serve = commandLine("wrap", server, "--flow", flags.out, "--holdout", SUGGESTED_HOLDOUT);
    nextStep(flags, "serve it, with a holdout to measure the saving", serve);
  } else if (promotion.lookups.some(({ verdict }) => verdict === "needs-more-sessions")) {
    const shadow = commandLine("wrap", server, "--flow", flags.flow, "--shadow");
    nextStep(flags, "gather more sessions in shadow, and promote again", shadow);
  } else {
    nextStep(flags, "learn a flow from the newer sessions", commandLine("learn", server));
  }
});
