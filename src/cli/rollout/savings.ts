import { Command } from "commander";
import type { Savings } from "../../replay/savings/savings.ts";
import type { Usage } from "../../replay/savings/usage.ts";
import { type InputOptions, scanInputs, withInputs } from "../inputs.ts";
import { commandLine, nextStep } from "../next.ts";
import { jsonOption, numberBetween, wholeNumber, withExamples } from "../options.ts";
import { report } from "../output.ts";
import { startProgress } from "../progress.ts";

interface Options extends InputOptions {
  price?: number;
  promptTokens?: number;
  json?: boolean;
}

export function savingsCommand(): Command {
  const command = withInputs(new Command("savings"))
    .description("measure what a flow saves, by comparing served conversations with those held out")
    .option(
      "--price <PER_MILLION>",
      "the price of a million input tokens, to give the saving in money",
      numberBetween(0),
    )
    .option("--prompt-tokens <N>", "the tokens that every turn also reads, such as the system prompt", wholeNumber(0))
    .addOption(jsonOption());
  return withExamples(command, "stretto savings shop", "stretto savings --sessions logs/ --price 3").action(run);
}

async function run(name: string | undefined, options: Options): Promise<void> {
  const [{ usageOf }, { savingsOf }, { savingsInWords }] = await Promise.all([
    import("../../replay/savings/usage.ts"),
    import("../../replay/savings/savings.ts"),
    import("./savings-text.ts"),
  ]);
  const progress = startProgress();
  const usages: Usage[] = [];
  await scanInputs(name, options, ({ episode }) => progress.update("Reading sessions", usages.push(usageOf(episode))));
  progress.end();
  const savings = savingsOf(usages, options);
  report(options, savings, savingsInWords);
  nextStep(options, ...stepAfter(savings, name ?? usages.at(-1)?.domain ?? "NAME", options));
}

function stepAfter({ verdict }: Savings, server: string, { sessions }: Options): [string, string] {
  if (verdict === "not-served" || verdict === "no-holdout") {
    return ["serve the flow with a holdout", commandLine("wrap", server, "--flow", "--holdout", "0.1")];
  }
  if (verdict === "too-little-data") {
    const again = commandLine("savings", ...(sessions ? ["--sessions", ...sessions] : [server]));
    return ["work as usual (a holdout share nearer 0.5 is quicker), then", again];
  }
  const audit = commandLine("audit", server);
  return [verdict === "saves" ? "check now and then that the flow still fits" : "find out why", audit];
}
