import { learnFlow } from "../../../core/learn/learn.ts";
import { callsOf } from "../../../core/sessions/episode.ts";
import { saveFlow, stamped } from "../../../storage/formats/save-flow.ts";
import { flag, type Given, text } from "../../../util/flag.ts";
import type { Definition } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { json } from "../flags.ts";
import { outFlow, outPath, replacedInWords } from "../flows.ts";
import { SERVER_OPERAND } from "../inputs.ts";
import { ARBITER_FLAGS, withArbiter } from "../oracle/arbiter-flags.ts";
import { BENCHMARK_FLAGS, readBenchmark } from "./benchmark.ts";
import { compileInWords, compileReport } from "./compile-report.ts";
import { LEARN_FLAGS, learnOptionsOf, showingProgress } from "./learn-flags.ts";

const FLAGS = {
  ...BENCHMARK_FLAGS,
  out: outFlow,
  goal: flag("TEXT", text, "what the flow is for; an arbiter sends it to the model as flow_goal"),
  json,
  ...LEARN_FLAGS,
  ...ARBITER_FLAGS,
};

export const command: Definition = { operands: [SERVER_OPERAND], flags: FLAGS, run };

async function run(name: string | undefined, flags: Given<typeof FLAGS>): Promise<void> {
  const out = outPath(name, flags);
  const benchmark = await readBenchmark(name, flags);
  const called = [...benchmark.train, ...benchmark.test].flatMap(callsOf).map(({ tool }) => tool);
  const options = learnOptionsOf(flags, benchmark.tools, called);
  const learned = learnFlow(benchmark.train, showingProgress("Learning", options));
  const arbiter = await withArbiter({ ...learned.flow, goal: flags.goal }, benchmark.train, options, flags);
  const replaced = await saveFlow(out, stamped(arbiter.flow));
  report(flags, { ...compileReport(benchmark, learned, out), arbiter: arbiter.summary, replaced }, (data) =>
    [compileInWords(data), ...arbiter.lines, ...replacedInWords(replaced)].join("\n"),
  );
}
