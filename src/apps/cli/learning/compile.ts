import { learnFlow } from "../../../core/learn/learn.ts";
import { callsOf } from "../../../core/sessions/episode.ts";
import { saveFlow, stamped } from "../../../storage/formats/save-flow.ts";
import { text } from "../../../util/flag.ts";
import { withArbiter } from "../../../workflows/system-one/arbiter.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { outFlow, outPath, replacedInWords } from "../shared/flows.ts";
import { SERVER_OPERAND } from "../shared/inputs.ts";
import { ARBITER_FLAGS, asking } from "../system-one/flags.ts";
import { arbiterInWords } from "../system-one/text.ts";
import { BENCHMARK_FLAGS, readBenchmark } from "./benchmark.ts";
import { compileInWords, compileReport } from "./compile-report.ts";
import { LEARN_FLAGS, learnOptionsOf, showingProgress } from "./learn-flags.ts";

export const command = commandWith(BENCHMARK_FLAGS, JSON_FLAG, LEARN_FLAGS, ARBITER_FLAGS)
  .addArgument(SERVER_OPERAND)
  .addOption(outFlow)
  .option("--goal <TEXT>", "what the flow is for; an arbiter sends it to the model as flow_goal", text);

command.action(async (name, flags) => {
  const out = outPath(name, flags);
  const benchmark = await readBenchmark(name, flags);
  const called = [...benchmark.train, ...benchmark.test].flatMap(callsOf).map(({ tool }) => tool);
  const options = learnOptionsOf(flags, benchmark.tools, called);
  const learned = learnFlow(benchmark.train, showingProgress("Learning", options));
  const arbiter = await withArbiter({ ...learned.flow, goal: flags.goal }, benchmark.train, options, asking(flags));
  const replaced = await saveFlow(out, stamped(arbiter.flow));
  report(flags, { ...compileReport(benchmark, learned, out), arbiter: arbiter.summary, replaced }, (data) =>
    [compileInWords(data), ...arbiterInWords(arbiter.summary, flags), ...replacedInWords(replaced)].join("\n"),
  );
});
