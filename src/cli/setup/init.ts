import { Command } from "commander";
import type { HostId } from "../../hosts/host.ts";
import type { ModeChange } from "../../hosts/mode.ts";
import { dataLayout } from "../../store/home.ts";
import { commaList, withExamples } from "../options.ts";
import { note } from "../output.ts";
import { type AddressOptions, checkAddress, hostOption, withAddress, withMode } from "./options.ts";

interface Options extends AddressOptions, ModeChange {
  host: HostId;
  domain: string;
  env?: string[];
}

export function initCommand(): Command {
  const command = new Command("init")
    .description("Print a host's config for one server behind the proxy")
    .addOption(hostOption("the host whose config to print").makeOptionMandatory())
    .requiredOption("--domain <NAME>", "the server's name, in the config and for its logs");
  withAddress(withMode(command))
    .option("--env <A,B>", "variables that the server needs from the host's environment", commaList)
    .action(run);
  return withExamples(
    command,
    "stretto init --host claude-code --domain files -- npx -y @modelcontextprotocol/server-filesystem ~/notes",
    "stretto init --host codex --domain shop --upstream https://example.com/mcp --upstream-header Authorization=SHOP_AUTH",
  );
}

async function run(command: string[], options: Options): Promise<void> {
  checkAddress(command, options);
  const [{ printConfig }, { installFlow }, { HOSTS }] = await Promise.all([
    import("../../hosts/init.ts"),
    import("../../hosts/mode.ts"),
    import("../../hosts/known.ts"),
  ]);
  const [host, layout] = [HOSTS[options.host], dataLayout()];
  const server = { ...options, name: options.domain, command, upstreamHeaders: options.upstreamHeader };
  const { text, notes, install } = await printConfig(host, server, layout);
  if (install) {
    await installFlow(install, layout);
    notes.push(`Copied the flow to ${install.to}, which learning again leaves alone.`);
  }
  process.stdout.write(`${text}\n`);
  const inProject = host.projectConfig ? `, or for one project into its ${host.projectConfig}` : "";
  note([`\nMerge this into ${host.userConfig()}${inProject}.`, ...notes, host.reload].join("\n"));
  note("Next: work as usual, then run `stretto status`.");
}
