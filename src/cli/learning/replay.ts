import { Command, Option } from "commander";
import type { Decider } from "../../flow/score.ts";
import type { SweepPoint } from "../../replay/replay.ts";
import { writeFileAtomically } from "../../store/atomic.ts";
import { flowPath, type InputOptions, readInputs, withInputs } from "../inputs.ts";
import { jsonOption, withExamples } from "../options.ts";
import { arbiterOf } from "../oracle/arbiter-of.ts";
import { type OracleFlags, withOracleOptions } from "../oracle/options.ts";
import { note, report, warn } from "../output.ts";
import { type PolicyFlags, policyOf, withPolicyFlags } from "../policy-options.ts";
import { startProgress } from "../progress.ts";

interface Options extends InputOptions, OracleFlags, PolicyFlags {
  flow?: string;
  flowDecider?: Decider | "arbiter";
  html?: string;
  json?: boolean;
}

export function replayCommand(): Command {
  const command = withInputs(new Command("replay").description("score a flow on recorded sessions, offline"))
    .option("--flow <FILE>", "the flow (default: the named server's candidate, else the one that it serves)")
    .addOption(
      new Option("--flow-decider <NAME>", "how chances are found (default: reach)").choices([
        "arbiter",
        "reach",
        "habit",
      ]),
    );
  withPolicyFlags(command)
    .option("--html <FILE>", "also write the report as one page with plots")
    .addOption(jsonOption());
  return withExamples(
    withOracleOptions(command, "who answers the arbiter's questions (default: jev)"),
    "stretto replay shop",
    "stretto replay --flow shop.flow.json --sessions new-logs/ --html report.html",
  ).action(run);
}

async function run(name: string | undefined, options: Options): Promise<void> {
  const [{ readFlowFile }, { trainedOn }, { replay, replayReport, sweep, SWEEP_THRESHOLDS }, { replayInWords }] =
    await Promise.all([
      import("../../store/flow-file.ts"),
      import("../../flow/learn/sample.ts"),
      import("../../replay/replay.ts"),
      import("./replay-text.ts"),
    ]);
  const path = flowPath(name, options);
  const flow = await readFlowFile(path);
  const decider = options.flowDecider ?? (options.oracle ? "arbiter" : undefined);
  const arbiter = decider === "arbiter" ? arbiterOf(flow, path) : undefined;
  if (flow.arbiter && !decider) note("This replay decides by reach. To ask the model, add --flow-decider arbiter.");
  const { episodes, tools } = await readInputs(name, options);
  if (episodes.some((episode) => trainedOn(flow, episode)))
    warn("some of these sessions trained the flow, so the figures flatter it");
  if (episodes.some(({ mode }) => mode === "serve"))
    warn("some sessions were served; the turns that were saved in them are not counted again");
  const policy = {
    tools,
    decider: decider === "arbiter" ? undefined : decider,
    ...policyOf(options),
  };
  const progress = startProgress();
  const score = arbiter
    ? await (await import("../oracle/replay-arbiter.ts")).replayWithArbiter(flow, arbiter, episodes, policy, options)
    : replay(flow, episodes, policy);
  const points: SweepPoint[] = [];
  // Another threshold leads to other decisions, each of which an arbiter would have to pay for.
  for (const point of arbiter ? [] : sweep(flow, episodes, policy))
    progress.update("Trying thresholds", points.push(point), SWEEP_THRESHOLDS.length);
  progress.end();
  const data = { ...replayReport(flow, policy, score, points), ...(arbiter && { decider: "arbiter" }) };
  report(options, data, replayInWords);
  if (options.html === undefined) return;
  const { replayPage } = await import("../../replay/page/page.ts");
  await writeFileAtomically(options.html, replayPage(data, flow.domain));
  note(`Wrote ${options.html}.`);
}
