import { learnFlow } from "../../../core/learn/learn.ts";
import { saveFlow, stamped } from "../../../storage/formats/save-flow.ts";
import { withArbiter } from "../../../workflows/system-one/arbiter.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { outFlow, outPath, replacedInWords } from "../shared/flows.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";
import { commandLine, nextStep } from "../shared/next.ts";
import { ARBITER_FLAGS, asking } from "../system-one/flags.ts";
import { arbiterInWords } from "../system-one/text.ts";
import { LEARN_FLAGS, readTraining, showingProgress } from "./learn-flags.ts";
import { learnSummary, learnSummaryInWords } from "./learn-summary.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, LEARN_FLAGS, ARBITER_FLAGS)
  .addArgument(SERVER_OPERAND)
  .addOption(outFlow);

command.action(async (name, flags) => {
  const out = outPath(name, flags);
  const { sample, options } = await readTraining(name, flags);
  const learned = learnFlow(sample, showingProgress("Learning", options));
  const arbiter = await withArbiter(learned.flow, sample.episodes(), options, asking(flags));
  const replaced = await saveFlow(out, stamped(arbiter.flow));
  report(flags, { ...learnSummary(learned, out), arbiter: arbiter.summary, replaced }, (summary) =>
    [learnSummaryInWords(summary), ...arbiterInWords(arbiter.summary, flags), ...replacedInWords(replaced)].join("\n"),
  );
  if (!learned.shortfall) nextStep(flags, "review it", commandLine("flow-show", flags.out ?? name));
});
