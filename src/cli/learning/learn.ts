import { Command } from "commander";
import { callsOf } from "../../episode/episode.ts";
import { type InputOptions, scanInputs, withInputs } from "../inputs.ts";
import { commandLine, nextStep } from "../next.ts";
import { jsonOption, withExamples } from "../options.ts";
import { type ArbiterFlags, withArbiter, withArbiterOptions } from "../oracle/arbiter-options.ts";
import { outPath } from "../out-path.ts";
import { report } from "../output.ts";
import { startProgress } from "../progress.ts";
import { type LearnFlags, learnOptionsOf, withLearnFlags } from "./learn-options.ts";

interface Options extends InputOptions, LearnFlags, ArbiterFlags {
  out?: string;
  json?: boolean;
}

export function learnCommand(): Command {
  const command = withLearnFlags(
    withInputs(new Command("learn").description("learn a flow from recorded sessions")).option(
      "--out <FLOW>",
      "where to write the flow (default: the named server's candidate)",
    ),
  );
  return withExamples(
    withArbiterOptions(command.addOption(jsonOption())),
    "stretto learn shop",
    "stretto learn --sessions logs/ --out shop.flow.json",
  ).action(learn);
}

async function learn(name: string | undefined, options: Options): Promise<void> {
  const out = outPath(name, options);
  const [
    { TrainingSample },
    { learnFlow },
    { saveFlow, stamped, replacedInWords },
    { learnSummary, learnSummaryInWords },
  ] = await Promise.all([
    import("../../flow/learn/sample.ts"),
    import("../../flow/learn/learn.ts"),
    import("../save-flow.ts"),
    import("./learn-summary.ts"),
  ]);
  const progress = startProgress();
  const sample = new TrainingSample();
  const called = new Set<string>();
  const tools = await scanInputs(name, options, ({ episode }) => {
    sample.add(episode);
    for (const { tool } of callsOf(episode)) called.add(tool);
    progress.update("Reading sessions", sample.offered);
  });
  const learnOptions = learnOptionsOf(options, tools, called);
  const learned = learnFlow(sample, {
    ...learnOptions,
    onProgress: (done, total) => progress.update("Learning", done, total),
  });
  progress.end();
  const arbiter = await withArbiter(learned.flow, sample.episodes(), learnOptions, options);
  const replaced = await saveFlow(out, stamped(arbiter.flow));
  report(options, { ...learnSummary(learned, out), arbiter: arbiter.summary, replaced }, (summary) =>
    [learnSummaryInWords(summary), ...arbiter.lines, ...replacedInWords(replaced)].join("\n"),
  );
  if (!learned.shortfall) nextStep(options, "review it", commandLine("flow-show", options.out ?? name));
}
