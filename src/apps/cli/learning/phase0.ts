import { runPhase0 } from "../../../workflows/phase0.ts";
import { predictionsInWords } from "../../reports/system-one.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { paragraphs } from "../../terminal/table.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";
import { oracleFlags } from "../system-one/flags.ts";
import { LEARN_FLAGS, trainingInputOf } from "./learn-flags.ts";
import { phase0InWords } from "./phase0-text.ts";

export const command = commandWith(
  INPUT_FLAGS,
  JSON_FLAG,
  LEARN_FLAGS,
  oracleFlags("also see how well the model foretells the agent"),
)
  .description("It writes nothing.")
  .addArgument(SERVER_OPERAND);

command.action(async (name, flags) => {
  const { report: findings, stopped } = await runPhase0(trainingInputOf(name, flags));
  report(flags, findings, ({ oracle }) =>
    paragraphs(phase0InWords(findings), oracle ? predictionsInWords(oracle) : ""),
  );
  if (stopped) throw stopped;
});
