import { basename } from "node:path";
import { writeArbiterFile } from "../../../storage/formats/arbiter-file.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import type { Given } from "../../../util/flag.ts";
import type { Definition } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { json } from "../flags.ts";
import { FLOW_OPERAND, flowFlag, flowOperand } from "../flows.ts";
import { arbiterOf, arbiterPathFor, outArbiter } from "./arbiter-of.ts";

const FLAGS = { flow: flowFlag("candidate"), out: outArbiter, json };

export const command: Definition = {
  details: "The file is for --arbiter-from, and holds no session data.",
  operands: [FLOW_OPERAND],
  flags: FLAGS,
  run,
};

async function run(given: string | undefined, flags: Given<typeof FLAGS>): Promise<void> {
  const { file: path } = flowOperand(given, flags);
  const arbiter = arbiterOf(await readFlowFile(path), path);
  const file = flags.out ?? arbiterPathFor(path);
  await writeArbiterFile(file, arbiter, basename(path));
  report(flags, { file, model: arbiter.model }, () => `Wrote the arbiter of ${path} to ${file}.`);
}
