import { HOSTS } from "../../../hosts/known.ts";
import { checkServer } from "../../../integrations/proxy/options.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { list, text } from "../../../util/flag.ts";
import { printConfig } from "../../../workflows/setup/init.ts";
import { policyChangeInWords } from "../../../workflows/setup/policy-plan.ts";
import { commandLine, nextStep } from "../../reports/next.ts";
import { commandWith } from "../../terminal/command.ts";
import { note, print } from "../../terminal/output.ts";
import { ADDRESS_FLAGS, ADDRESS_USAGE, COMMAND_OPERAND, host, MODE_FLAGS } from "./flags.ts";

export const init = commandWith(ADDRESS_FLAGS, MODE_FLAGS)
  .description("The config goes to stdout, and where to put it to stderr.")
  .usage(ADDRESS_USAGE)
  .addArgument(COMMAND_OPERAND)
  .addOption(host("the host whose config to print").makeOptionMandatory())
  .requiredOption("--domain <NAME>", "the server's name, in the config and for its logs", text)
  .option("--env <A,B>", "variables that the server needs from the host's environment", list);

init.action(async (command, flags) => {
  checkServer(command, flags);
  const [host, layout] = [HOSTS[flags.host], dataLayout()];
  const server = { ...flags, name: flags.domain, command, upstreamHeaders: flags.upstreamHeader };
  const { text, notes, policies } = await printConfig(host, server, layout);
  await policies.apply();
  const changes = policies.changed.flatMap(policyChangeInWords).map((line) => `  ${line}`);
  print(text);
  const inProject = host.projectConfig ? `, or for one project into its ${host.projectConfig}` : "";
  note([`\nMerge this into ${host.userConfig()}${inProject}.`, host.reload, ...notes, ...changes].join("\n"));
  nextStep({}, "work as usual, then", commandLine("status"));
});
