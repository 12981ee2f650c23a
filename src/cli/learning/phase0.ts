import { Command } from "commander";
import { type InputOptions, scanInputs, withInputs } from "../inputs.ts";
import { jsonOption, withExamples } from "../options.ts";
import { asksModel, type OracleFlags, withOracleOptions } from "../oracle/options.ts";
import { report } from "../output.ts";
import { startProgress } from "../progress.ts";
import { type LearnFlags, learnOptionsOf, withLearnFlags } from "./learn-options.ts";

interface Options extends InputOptions, LearnFlags, OracleFlags {
  json?: boolean;
}

export function phase0Command(): Command {
  const command = new Command("phase0").description("see from existing sessions whether a flow would pay");
  return withExamples(
    withOracleOptions(
      withLearnFlags(withInputs(command)).addOption(jsonOption()),
      "also see how well the model foretells the agent",
    ),
    "stretto phase0 shop",
    "stretto phase0 --sessions ~/.claude/projects --server shop --tools tools.json",
  ).action(run);
}

async function run(name: string | undefined, options: Options): Promise<void> {
  const [{ Phase0 }, { phase0InWords }] = await Promise.all([
    import("../../replay/phase0/phase0.ts"),
    import("./phase0-text.ts"),
  ]);
  const progress = startProgress();
  const phase0 = new Phase0();
  const formats: Record<string, number> = {};
  const tools = await scanInputs(name, options, ({ episode, format }) => {
    phase0.add(episode);
    formats[format] = (formats[format] ?? 0) + 1;
    progress.update("Reading sessions", phase0.sample.offered);
  });
  const findings = phase0.report({
    ...learnOptionsOf(options, tools, phase0.calledTools()),
    onProgress: (done, total) => progress.update("Projecting", done, total),
  });
  progress.end();
  if (!asksModel(options)) return report(options, { formats, ...findings }, phase0InWords);
  const { askPredictions, predictionsInWords } = await import("../oracle/predictions.ts");
  await askPredictions({ episodes: phase0.sample.episodes(), tools }, options, (oracle) => {
    report(
      options,
      { formats, ...findings, oracle },
      (data) => `${phase0InWords(data)}\n\n${predictionsInWords(oracle)}`,
    );
  });
}
