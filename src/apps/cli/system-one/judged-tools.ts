import { readVoucher, type Tool } from "../../../core/sessions/tool.ts";
import { FLAGS as PROXY } from "../../../integrations/proxy/flags.ts";
import { commandWith, proxyOption } from "../../terminal/command.ts";
import { warn } from "../../terminal/output.ts";

export const JUDGED_TOOLS_FLAG = commandWith().addOption(proxyOption("--confirm-tools <A,B>", PROXY.confirmTools));

/** Which tools count as writes: those that `only` names, or else every tool that is not a known read. */
export function writeTest(tools: Tool[], only: string[] | undefined): (tool: string) => boolean {
  if (only) return (tool) => only.includes(tool);
  const reads = new Set(tools.filter((tool) => readVoucher(tool, false)).map(({ name }) => name));
  if (reads.size === 0) {
    warn("no tool is marked read-only, so every call counts as a write. Give --tools FILE or --confirm-tools A,B.");
  }
  return (tool) => !reads.has(tool);
}
