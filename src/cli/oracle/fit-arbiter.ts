import { basename } from "node:path";
import { Command } from "commander";
import { plural, shellWord } from "../../base/text.ts";
import type { Episode } from "../../episode/episode.ts";
import { flowPath, type InputOptions, scanInputs, withInputs } from "../inputs.ts";
import { jsonOption, withExamples } from "../options.ts";
import { report } from "../output.ts";
import { arbiterOf, arbiterPathFor } from "./arbiter-of.ts";

interface Flags extends InputOptions {
  flow?: string;
  flowLog?: string[];
  out?: string;
  json?: boolean;
}

export function fitArbiterCommand(): Command {
  const command = withInputs(new Command("fit-arbiter"))
    .summary("fit an arbiter again, from logged decisions")
    .description("Fit an arbiter on the decisions that the proxy logged while it ran one. It asks the model nothing.")
    .option("--flow <FILE>", "the flow that made the decisions (default: the one that the named server serves)")
    .option("--flow-log <FILE...>", "the flow logs (default: those beside the session logs)")
    .option("--out <FILE>", "where to write it (default: beside the flow, as NAME.arbiter.json)")
    .addOption(jsonOption())
    .action(fitArbiter);
  return withExamples(command, "stretto fit-arbiter shop --out shop.arbiter.json");
}

async function fitArbiter(name: string | undefined, flags: Flags): Promise<void> {
  const { readFlowFile } = await import("../../store/flow-file.ts");
  const { writeArbiterFile } = await import("../../store/arbiter-file.ts");
  const { flowLogsBeside, refit } = await import("./refit.ts");
  const path = flowPath(name, flags, ["flow", "candidate"]);
  const flow = await readFlowFile(path);
  const { predicates } = arbiterOf(flow, path);
  const episodes: Episode[] = [];
  const files: string[] = [];
  await scanInputs(name, flags, ({ episode, file }) => {
    episodes.push(episode);
    files.push(file);
  });
  const { arbiter, ...fit } = await refit(flow, predicates, episodes, flags.flowLog ?? (await flowLogsBeside(files)));
  const file = flags.out ?? arbiterPathFor(path);
  await writeArbiterFile(file, arbiter, basename(path));
  report(flags, { file, model: arbiter.model, ...fit }, ({ decisions, informative, logLoss }) =>
    [
      `Fitted on ${plural(decisions, "logged decision")}.`,
      informative
        ? `On held-out tasks, log loss is ${logLoss.arbiter.toFixed(3)}, against ${logLoss.flow.toFixed(3)} for counting.`
        : "On held-out tasks the answers added nothing to counting, so they have no weight.",
      `Wrote ${file}. To use it, learn with --arbiter-from ${shellWord(file)}.`,
    ].join("\n"),
  );
}
