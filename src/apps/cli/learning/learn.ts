import { runLearn } from "../../../workflows/learn.ts";
import { printLearned } from "../../reports/learn.ts";
import { commandWith } from "../../terminal/command.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { outFlow } from "../shared/flows.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";
import { ARBITER_FLAGS } from "../system-one/flags.ts";
import { LEARN_FLAGS, trainingInputOf } from "./learn-flags.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, LEARN_FLAGS, ARBITER_FLAGS)
  .addArgument(SERVER_OPERAND)
  .addOption(outFlow);

command.action(async (name, flags) => {
  printLearned(await runLearn(trainingInputOf(name, flags)), { ...flags, name });
});
