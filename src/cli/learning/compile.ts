import { Command } from "commander";
import { callsOf } from "../../episode/episode.ts";
import { withInputs } from "../inputs.ts";
import { jsonOption, numberBetween, withExamples } from "../options.ts";
import { type ArbiterFlags, withArbiter, withArbiterOptions } from "../oracle/arbiter-options.ts";
import { outPath } from "../out-path.ts";
import { report } from "../output.ts";
import { startProgress } from "../progress.ts";
import type { BenchmarkOptions } from "./benchmark.ts";
import { type LearnFlags, learnOptionsOf, withLearnFlags } from "./learn-options.ts";

interface Options extends BenchmarkOptions, LearnFlags, ArbiterFlags {
  goal?: string;
  out?: string;
  json?: boolean;
}

export function compileCommand(): Command {
  const command = withInputs(new Command("compile"))
    .description("learn a flow from a benchmark's results, and score it on held-out tasks")
    .option("--out <FLOW>", "where to write the flow (default: the named server's candidate)")
    .option("--split <FILE>", 'the task split, as {"train": [ids], "test": [ids]}, where the results hold none')
    .option("--test-share <SHARE>", "the share of tasks to hold out, where there is no split", numberBetween(0, 1), 0.3)
    .option("--min-reward <N>", "learn only from sessions with this reward or more, or none", numberBetween(0), 1)
    .option("--goal <TEXT>", "what the flow is for; an arbiter sends it to the model as flow_goal");
  return withExamples(
    withArbiterOptions(withLearnFlags(command).addOption(jsonOption())),
    "stretto compile --sessions results.json --tools tools.json --split split_tasks.json --out bench.flow.json",
  ).action(run);
}

async function run(name: string | undefined, options: Options): Promise<void> {
  const out = outPath(name, options);
  const [{ readBenchmark }, { learnFlow }, { saveFlow, stamped, replacedInWords }, { compileReport, compileInWords }] =
    await Promise.all([
      import("./benchmark.ts"),
      import("../../flow/learn/learn.ts"),
      import("../save-flow.ts"),
      import("./compile-report.ts"),
    ]);
  const benchmark = await readBenchmark(name, options);
  const called = [...benchmark.train, ...benchmark.test].flatMap(callsOf).map(({ tool }) => tool);
  const progress = startProgress();
  const learnOptions = learnOptionsOf(options, benchmark.tools, called);
  const learned = learnFlow(benchmark.train, {
    ...learnOptions,
    onProgress: (done, total) => progress.update("Learning", done, total),
  });
  progress.end();
  const arbiter = await withArbiter({ ...learned.flow, goal: options.goal }, benchmark.train, learnOptions, options);
  const replaced = await saveFlow(out, stamped(arbiter.flow));
  report(options, { ...compileReport(benchmark, learned, out), arbiter: arbiter.summary, replaced }, (data) =>
    [compileInWords(data), ...arbiter.lines, ...replacedInWords(replaced)].join("\n"),
  );
}
