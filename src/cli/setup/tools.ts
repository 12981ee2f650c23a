import { Command } from "commander";
import { plural } from "../../base/text.ts";
import { readVoucher, type Tool } from "../../episode/tool.ts";
import { jsonOption, withExamples } from "../options.ts";
import { note, print, table } from "../output.ts";
import { type AddressOptions, checkAddress, timeoutOption, withAddress } from "./options.ts";

interface Options extends AddressOptions {
  timeout?: number;
  json?: boolean;
}

export function toolsCommand(): Command {
  const command = withAddress(new Command("tools"))
    .description("Fetch a server's tool list for --tools, and show which tools count as reads")
    .addOption(timeoutOption())
    .addOption(jsonOption())
    .action(run);
  return withExamples(command, "stretto tools -- npx -y @modelcontextprotocol/server-filesystem . > tools.json");
}

async function run(command: string[], options: Options): Promise<void> {
  checkAddress(command, options);
  const { inspectServer } = await import("../../hosts/inspect.ts");
  const { upstream, upstreamHeader: headers, timeout } = options;
  const address = upstream === undefined ? { command } : { upstream, headers };
  const { tools, listed } = await inspectServer(address, timeout && timeout * 1000);
  if (process.stdout.isTTY && !options.json) {
    print(`${describe(tools)}\nTo keep the list for --tools, send this command's output to a file.`);
  } else {
    print(JSON.stringify({ tools: listed, reads: tools.filter(isRead).map((tool) => tool.name) }, null, 2));
    if (!options.json) note(describe(tools));
  }
}

function describe(tools: Tool[]): string {
  const isUnmarked = (tool: Tool) => readVoucher(tool, true) === "user";
  const rows = tools.map((tool) => [
    tool.name,
    isRead(tool) ? "read" : isUnmarked(tool) ? "write (unmarked)" : "write",
  ]);
  const lines = [table([["tool", "counts as"], ...rows]), ""];
  lines.push(`${tools.filter(isRead).length} of ${plural(tools.length, "tool")} can be looked up.`);
  if (tools.some(isUnmarked)) lines.push("If an unmarked tool only reads, say so with `stretto learn --reads A,B`.");
  return lines.join("\n");
}

function isRead(tool: Tool): boolean {
  return readVoucher(tool, false) !== undefined;
}
