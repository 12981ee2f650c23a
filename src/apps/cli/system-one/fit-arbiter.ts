import { plural, shellWord } from "../../../util/text.ts";
import { runFitArbiter } from "../../../workflows/system-one/files.ts";
import { inputOf } from "../../reports/input.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG, paths } from "../shared/flags.ts";
import { flowFlag } from "../shared/flows.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";
import { outArbiter } from "./flags.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG)
  .description("It asks the model nothing.")
  .addArgument(SERVER_OPERAND)
  .addOption(flowFlag("inUse"))
  .option("--flow-log <FILE...>", "where decisions were logged (default: beside the session logs)", paths)
  .addOption(outArbiter);

command.action(async (name, flags) => {
  report(flags, await runFitArbiter(inputOf(name, flags)), ({ file, decisions, informative, logLoss }) =>
    [
      `Fitted on ${plural(decisions, "logged decision")}.`,
      informative
        ? `On held-out tasks, log loss is ${logLoss.arbiter.toFixed(3)}, against ${logLoss.flow.toFixed(3)} for counting.`
        : "On held-out tasks the answers added nothing to counting, so they have no weight.",
      `Wrote ${file}. To use it, learn with --arbiter-from ${shellWord(file)}.`,
    ].join("\n"),
  );
});
