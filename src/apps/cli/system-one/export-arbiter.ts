import { runExportArbiter } from "../../../workflows/system-one/files.ts";
import { inputOf } from "../../reports/input.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { FLOW_OPERAND, flowFlag } from "../shared/flows.ts";
import { outArbiter } from "./flags.ts";

export const command = commandWith(JSON_FLAG)
  .description("The file is for --arbiter-from, and holds no session data.")
  .addArgument(FLOW_OPERAND)
  .addOption(flowFlag("candidate"))
  .addOption(outArbiter);

command.action(async (given, flags) => {
  const { from, ...written } = await runExportArbiter(inputOf(given, flags));
  report(flags, written, ({ file }) => `Wrote the arbiter of ${from} to ${file}.`);
});
