import { Phase0 } from "../../../core/evaluate/phase0/phase0.ts";
import { askPredictions } from "../../../workflows/system-one/arbiter.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { paragraphs } from "../../terminal/table.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { INPUT_FLAGS, SERVER_OPERAND, scanInputs } from "../shared/inputs.ts";
import { asking, oracleFlags } from "../system-one/flags.ts";
import { predictionsInWords } from "../system-one/text.ts";
import { LEARN_FLAGS, learnOptionsOf, showingProgress } from "./learn-flags.ts";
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
  const phase0 = new Phase0();
  const formats: Record<string, number> = {};
  const tools = await scanInputs(name, flags, ({ episode, format }) => {
    phase0.add(episode);
    formats[format] = (formats[format] ?? 0) + 1;
  });
  const options = learnOptionsOf(flags, tools, phase0.calledTools());
  const findings = { formats, ...phase0.report(showingProgress("Projecting", options)) };
  const asked = await askPredictions(phase0.sample.episodes(), tools, asking(flags));
  report(flags, { ...findings, oracle: asked?.result }, (data) =>
    paragraphs(phase0InWords(data), data.oracle && predictionsInWords(data.oracle)),
  );
  if (asked?.stopped) throw asked.stopped;
});
