import { Option } from "commander";
import { flowInMarkdown } from "../../../core/review/markdown.ts";
import { flowInMermaid } from "../../../core/review/mermaid.ts";
import { showFlow } from "../../../core/review/show.ts";
import { flowInWords } from "../../../core/review/show-text.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { SUGGESTED_HOLDOUT } from "../../../workflows/setup/next-step.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { FLOW_OPERAND, flowFlag, flowOperand } from "../shared/flows.ts";
import { commandLine, nextStep, SOME_SERVER } from "../shared/next.ts";

export const command = commandWith(JSON_FLAG)
  .addArgument(FLOW_OPERAND)
  .addOption(flowFlag("candidate"))
  .addOption(
    new Option("--format <text|markdown|mermaid>", "how to write the report")
      .choices(["text", "markdown", "mermaid"])
      .default("text"),
  );

command.action(async (given, flags) => {
  const { name, file: path } = flowOperand(given, flags);
  const flow = await readFlowFile(path);
  const summary = showFlow(flow);
  report(flags, summary, { text: flowInWords, markdown: flowInMarkdown, mermaid: flowInMermaid }[flags.format]);
  if (flags.format !== "text") return;
  const server = name ?? flow.domain ?? SOME_SERVER;
  const wrap = (...flags: string[]) =>
    commandLine("wrap", server, "--flow", path === dataLayout().candidate(server) ? undefined : path, ...flags);
  if (summary.tools.length === 0) nextStep(flags, "record more sessions and learn again", commandLine("learn", server));
  else if (path === dataLayout().flow(server)) nextStep(flags, "see how it is doing", commandLine("status", server));
  else if (flow.promoted_on) nextStep(flags, "serve it with a holdout", wrap("--holdout", SUGGESTED_HOLDOUT));
  else nextStep(flags, "try it in shadow, where it looks nothing up", wrap("--shadow"));
});
