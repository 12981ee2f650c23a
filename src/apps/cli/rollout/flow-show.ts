import { Option } from "commander";
import { flowInMarkdown } from "../../../core/review/markdown.ts";
import { flowInMermaid } from "../../../core/review/mermaid.ts";
import { flowInWords } from "../../../core/review/show-text.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { flowToShow } from "../../../workflows/review.ts";
import { SUGGESTED_HOLDOUT } from "../../../workflows/setup/next-step.ts";
import { commandLine, nextStep, SOME_SERVER } from "../../reports/next.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { FLOW_OPERAND, flowFlag } from "../shared/flows.ts";

export const command = commandWith(JSON_FLAG)
  .addArgument(FLOW_OPERAND)
  .addOption(flowFlag("candidate"))
  .addOption(
    new Option("--format <text|markdown|mermaid>", "how to write the report")
      .choices(["text", "markdown", "mermaid"])
      .default("text"),
  );

command.action(async (given, flags) => {
  const {
    report: summary,
    server = SOME_SERVER,
    ...flow
  } = await flowToShow(given, { layout: dataLayout(), flow: flags.flow });
  report(flags, summary, { text: flowInWords, markdown: flowInMarkdown, mermaid: flowInMermaid }[flags.format]);
  if (flags.format !== "text") return;
  const wrap = (...flags: string[]) =>
    commandLine("wrap", server, "--flow", flow.isCandidate ? undefined : flow.file, ...flags);
  if (summary.tools.length === 0) nextStep(flags, "record more sessions and learn again", commandLine("learn", server));
  else if (flow.isInUse) nextStep(flags, "see how it is doing", commandLine("status", server));
  else if (flow.isPromoted) nextStep(flags, "serve it with a holdout", wrap("--holdout", SUGGESTED_HOLDOUT));
  else nextStep(flags, "try it in shadow, where it looks nothing up", wrap("--shadow"));
});
