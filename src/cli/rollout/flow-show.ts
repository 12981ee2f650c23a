import { statSync } from "node:fs";
import { Command, Option } from "commander";
import { dataLayout } from "../../store/home.ts";
import { flowPath } from "../inputs.ts";
import { commandLine, nextStep } from "../next.ts";
import { jsonOption, withExamples } from "../options.ts";
import { report } from "../output.ts";

interface Options {
  flow?: string;
  format: "text" | "markdown" | "mermaid";
  json?: boolean;
}

export function flowShowCommand(): Command {
  const command = new Command("flow-show")
    .description("say in plain words what a flow looks up, and why")
    .argument("[FLOW]", "a flow's file, or a server's name for its candidate, else the flow that it serves")
    .option("--flow <FILE>", "the flow's file")
    .addOption(
      new Option("--format <FORMAT>", "how to write it").choices(["text", "markdown", "mermaid"]).default("text"),
    )
    .addOption(jsonOption());
  return withExamples(command, "stretto flow-show shop", "stretto flow-show shop.flow.json --format markdown").action(
    run,
  );
}

async function run(given: string | undefined, options: Options): Promise<void> {
  const [{ readFlowFile }, { showFlow }, { flowInWords }, { flowInMarkdown }, { flowInMermaid }] = await Promise.all([
    import("../../store/flow-file.ts"),
    import("../../flow/review/show.ts"),
    import("../../flow/review/show-text.ts"),
    import("../../flow/review/markdown.ts"),
    import("../../flow/review/mermaid.ts"),
  ]);
  const name = given === undefined || isPath(given) ? undefined : given;
  const path = flowPath(name, { flow: options.flow ?? (name === undefined ? given : undefined) });
  const flow = await readFlowFile(path);
  const summary = showFlow(flow);
  report(options, summary, { text: flowInWords, markdown: flowInMarkdown, mermaid: flowInMermaid }[options.format]);
  if (options.format !== "text") return;
  const server = name ?? flow.domain ?? "NAME";
  const wrap = (...flags: string[]) =>
    commandLine("wrap", server, "--flow", path === dataLayout().candidate(server) ? undefined : path, ...flags);
  if (summary.tools.length === 0)
    nextStep(options, "record more sessions and learn again", commandLine("learn", server));
  else if (path === dataLayout().flow(server)) nextStep(options, "see how it is doing", commandLine("status", server));
  else if (flow.promoted_on) nextStep(options, "serve it with a holdout", wrap("--holdout", "0.1"));
  else nextStep(options, "try it in shadow, where it looks nothing up", wrap("--shadow"));
}

/** Tells a flow's file from a server's name. */
export function isPath(word: string): boolean {
  return /[/\\]|\.json$/.test(word) || statSync(word, { throwIfNoEntry: false })?.isFile() === true;
}
