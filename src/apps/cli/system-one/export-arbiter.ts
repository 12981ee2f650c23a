import { basename } from "node:path";
import { writeArbiterFile } from "../../../integrations/system-one/arbiter/arbiter-file.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { flowOperand } from "../../../workflows/inputs/flows.ts";
import { arbiterOf } from "../../../workflows/system-one/arbiter.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { FLOW_OPERAND, flowFlag } from "../shared/flows.ts";
import { arbiterPathFor, outArbiter } from "./arbiter-of.ts";

export const command = commandWith(JSON_FLAG)
  .description("The file is for --arbiter-from, and holds no session data.")
  .addArgument(FLOW_OPERAND)
  .addOption(flowFlag("candidate"))
  .addOption(outArbiter);

command.action(async (given, flags) => {
  const { file: path } = await flowOperand(given, { ...flags, layout: dataLayout() });
  const arbiter = arbiterOf(await readFlowFile(path), path);
  const file = flags.out ?? arbiterPathFor(path);
  await writeArbiterFile(file, arbiter, basename(path));
  report(flags, { file, model: arbiter.model }, () => `Wrote the arbiter of ${path} to ${file}.`);
});
