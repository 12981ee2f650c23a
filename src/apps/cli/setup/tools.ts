import { readVoucher, type Tool } from "../../../core/sessions/tool.ts";
import { checkServer } from "../../../integrations/proxy/options.ts";
import { plural } from "../../../util/text.ts";
import { inspectServer } from "../../../workflows/setup/inspect.ts";
import { commandWith } from "../../terminal/command.ts";
import { exitingOnStop } from "../../terminal/exit.ts";
import { note, print, printJson } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { ADDRESS_FLAGS, ADDRESS_USAGE, COMMAND_OPERAND, TIMEOUT_FLAG } from "./flags.ts";

export const tools = commandWith(ADDRESS_FLAGS, TIMEOUT_FLAG, JSON_FLAG)
  .description("Sent to a file, its output is the list for --tools.")
  .usage(ADDRESS_USAGE)
  .addArgument(COMMAND_OPERAND);

tools.action(async (command, flags) => {
  checkServer(command, flags);
  const { upstream, upstreamHeader: headers, upstreamBearer: bearer, timeout } = flags;
  const address = upstream === undefined ? { command } : { upstream, headers, bearer };
  const { tools, listed } = await exitingOnStop(() => inspectServer(address, timeout && timeout * 1000));
  if (process.stdout.isTTY && !flags.json) {
    print(`${describe(tools)}\nTo keep the list for --tools, send this command's output to a file.`);
  } else {
    printJson({ tools: listed, reads: tools.filter(isRead).map((tool) => tool.name) });
    if (!flags.json) note(describe(tools));
  }
});

function describe(tools: Tool[]): string {
  const isUnmarked = (tool: Tool) => readVoucher(tool, true) === "user";
  const rows = tools.map((tool) => [
    tool.name,
    isRead(tool) ? "read" : isUnmarked(tool) ? "write (unmarked)" : "write",
  ]);
  const lines = [table([["Tool", "Counts as"], ...rows]), ""];
  lines.push(`${tools.filter(isRead).length} of ${plural(tools.length, "tool")} can be looked up.`);
  if (tools.some(isUnmarked)) lines.push("If an unmarked tool only reads, say so with `stretto learn --reads A,B`.");
  return lines.join("\n");
}

function isRead(tool: Tool): boolean {
  return readVoucher(tool, false) !== undefined;
}
