import { HOSTS } from "../../../hosts/known.ts";
import { checkServer } from "../../../integrations/proxy/options.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { flag, type Given, list, text } from "../../../util/flag.ts";
import { printConfig } from "../../../workflows/setup/init.ts";
import { installFlow } from "../../../workflows/setup/mode.ts";
import type { Definition } from "../../terminal/command.ts";
import { note, print } from "../../terminal/output.ts";
import { commandLine, nextStep } from "../next.ts";
import { ADDRESS, ADDRESS_FLAGS, host, MODE_FLAGS } from "./flags.ts";

const FLAGS = {
  host: { ...host("the host whose config to print"), required: true },
  domain: { ...flag("NAME", text, "the server's name, in the config and for its logs"), required: true },
  env: flag("A,B", list, "variables that the server needs from the host's environment"),
  ...MODE_FLAGS,
  ...ADDRESS_FLAGS,
};
type Flags = Given<typeof FLAGS>;

export const command: Definition = {
  details: "The config goes to stdout, and where to put it to stderr.",
  ...ADDRESS,
  flags: FLAGS,
  run,
};

async function run(command: string[], flags: Flags): Promise<void> {
  checkServer(command, flags);
  const [host, layout] = [HOSTS[flags.host], dataLayout()];
  const server = { ...flags, name: flags.domain, command, upstreamHeaders: flags.upstreamHeader };
  const { text, notes, install } = await printConfig(host, server, layout);
  if (install) {
    await installFlow(install, layout);
    notes.push(`Copied the flow to ${install.to}, which learning again leaves alone.`);
  }
  print(text);
  const inProject = host.projectConfig ? `, or for one project into its ${host.projectConfig}` : "";
  note([`\nMerge this into ${host.userConfig()}${inProject}.`, ...notes, host.reload].join("\n"));
  nextStep({}, "work as usual, then", commandLine("status"));
}
