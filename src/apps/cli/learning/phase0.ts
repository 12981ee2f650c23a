import { Phase0 } from "../../../core/evaluate/phase0/phase0.ts";
import type { Given } from "../../../util/flag.ts";
import type { Definition } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { paragraphs } from "../../terminal/table.ts";
import { json } from "../flags.ts";
import { INPUT_FLAGS, SERVER_OPERAND, scanInputs } from "../inputs.ts";
import { asksModel, oracleFlags } from "../oracle/flags.ts";
import { LEARN_FLAGS, learnOptionsOf, showingProgress } from "./learn-flags.ts";
import { phase0InWords } from "./phase0-text.ts";

const FLAGS = {
  ...INPUT_FLAGS,
  json,
  ...LEARN_FLAGS,
  ...oracleFlags("also see how well the model foretells the agent"),
};

export const command: Definition = { details: "It writes nothing.", operands: [SERVER_OPERAND], flags: FLAGS, run };

async function run(name: string | undefined, flags: Given<typeof FLAGS>): Promise<void> {
  const phase0 = new Phase0();
  const formats: Record<string, number> = {};
  const tools = await scanInputs(name, flags, ({ episode, format }) => {
    phase0.add(episode);
    formats[format] = (formats[format] ?? 0) + 1;
  });
  const options = learnOptionsOf(flags, tools, phase0.calledTools());
  const findings = { formats, ...phase0.report(showingProgress("Projecting", options)) };
  if (!asksModel(flags)) return report(flags, findings, phase0InWords);
  const { askPredictions, predictionsInWords } = await import("../oracle/predictions.ts");
  await askPredictions({ episodes: phase0.sample.episodes(), tools }, flags, (oracle) => {
    report(flags, { ...findings, oracle }, (data) => paragraphs(phase0InWords(data), predictionsInWords(oracle)));
  });
}
