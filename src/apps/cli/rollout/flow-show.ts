import { flowInMarkdown } from "../../../core/review/markdown.ts";
import { flowInMermaid } from "../../../core/review/mermaid.ts";
import { showFlow } from "../../../core/review/show.ts";
import { flowInWords } from "../../../core/review/show-text.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import type { Given } from "../../../util/flag.ts";
import { SUGGESTED_HOLDOUT } from "../../../workflows/setup/next-step.ts";
import type { Definition } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { format, json } from "../flags.ts";
import { FLOW_OPERAND, flowFlag, flowOperand } from "../flows.ts";
import { commandLine, nextStep, SOME_SERVER } from "../next.ts";

const FLAGS = { flow: flowFlag("candidate"), format: format("markdown", "mermaid"), json };
type Flags = Given<typeof FLAGS>;

export const command: Definition = { operands: [FLOW_OPERAND], flags: FLAGS, run };

async function run(given: string | undefined, flags: Flags): Promise<void> {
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
}
