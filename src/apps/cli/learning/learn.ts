import { runLearn } from "../../../workflows/learn.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { outFlow } from "../shared/flows.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";
import { commandLine, nextStep } from "../shared/next.ts";
import { ARBITER_FLAGS } from "../system-one/flags.ts";
import { LEARN_FLAGS, trainingInputOf } from "./learn-flags.ts";
import { learnInWords } from "./learn-text.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, LEARN_FLAGS, ARBITER_FLAGS)
  .addArgument(SERVER_OPERAND)
  .addOption(outFlow);

command.action(async (name, flags) => {
  const learned = await runLearn(trainingInputOf(name, flags));
  report(flags, learned, () => learnInWords(learned, flags));
  if (!learned.shortfall) nextStep(flags, "review it", commandLine("flow-show", flags.out ?? name));
});
