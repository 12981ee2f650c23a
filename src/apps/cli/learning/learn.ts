import { learnFlow } from "../../../core/learn/learn.ts";
import { saveFlow, stamped } from "../../../storage/formats/save-flow.ts";
import type { Given } from "../../../util/flag.ts";
import type { Definition } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { json } from "../flags.ts";
import { outFlow, outPath, replacedInWords } from "../flows.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../inputs.ts";
import { commandLine, nextStep } from "../next.ts";
import { ARBITER_FLAGS, withArbiter } from "../oracle/arbiter-flags.ts";
import { LEARN_FLAGS, readTraining, showingProgress } from "./learn-flags.ts";
import { learnSummary, learnSummaryInWords } from "./learn-summary.ts";

const FLAGS = { ...INPUT_FLAGS, out: outFlow, json, ...LEARN_FLAGS, ...ARBITER_FLAGS };

export const command: Definition = { operands: [SERVER_OPERAND], flags: FLAGS, run };

async function run(name: string | undefined, flags: Given<typeof FLAGS>): Promise<void> {
  const out = outPath(name, flags);
  const { sample, options } = await readTraining(name, flags);
  const learned = learnFlow(sample, showingProgress("Learning", options));
  const arbiter = await withArbiter(learned.flow, sample.episodes(), options, flags);
  const replaced = await saveFlow(out, stamped(arbiter.flow));
  report(flags, { ...learnSummary(learned, out), arbiter: arbiter.summary, replaced }, (summary) =>
    [learnSummaryInWords(summary), ...arbiter.lines, ...replacedInWords(replaced)].join("\n"),
  );
  if (!learned.shortfall) nextStep(flags, "review it", commandLine("flow-show", flags.out ?? name));
}
