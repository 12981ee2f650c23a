import { Command } from "commander";
import type { HookPlan } from "../../hosts/hooks/install.ts";
import type { HostId } from "../../hosts/host.ts";
import { dataLayout } from "../../store/home.ts";
import { withExamples } from "../options.ts";
import { print } from "../output.ts";
import { consent } from "./consent.ts";
import { hostOption, yesOption } from "./options.ts";

interface Options {
  host: HostId;
  yes?: boolean;
}

export function hookCommand(): Command {
  const subcommand = (name: string, description: string, action: (options: Options) => Promise<void>) =>
    withExamples(
      new Command(name)
        .description(description)
        .addOption(hostOption("the host; claude-desktop and vscode have no hooks").makeOptionMandatory())
        .addOption(yesOption())
        .action(action),
      `stretto hook ${name} --host claude-code`,
    );
  const command = new Command("hook")
    .description("Have a host pass the conversation to the proxy, which MCP does not")
    .addCommand(subcommand("install", "Add stretto's hooks to a host", install))
    .addCommand(subcommand("uninstall", "Remove them", uninstall));
  return withExamples(command, "stretto hook install --host claude-code");
}

const load = () => Promise.all([import("../../hosts/hooks/install.ts"), import("../../hosts/known.ts")]);

async function install(options: Options): Promise<void> {
  const [{ planHookInstall }, { HOSTS }] = await load();
  const { CONVERSATION_LIFETIME_HOURS } = await import("../../hosts/hooks/record.ts");
  const layout = dataLayout();
  const plan = await planHookInstall(HOSTS[options.host], layout);
  const { host, hooks, file } = plan;
  if (!changes(plan)) return print(`The hooks are already in ${file.path}.`);
  print(
    [
      `This adds hooks on ${Object.keys(hooks.events).join(", ")} to ${file.path}.`,
      "",
      `They store your messages and the agent's replies, from every ${host.title} conversation, in ${layout.context}.`,
      "With them go the ends of turns, and the name and time of each MCP call. Only you can read these files,",
      `and the hooks delete one that has not changed for ${CONVERSATION_LIFETIME_HOURS} hours.`,
      "A conversation that calls a wrapped server is copied into that server's session log, and stays there.",
      "The hooks send nothing off this machine.",
    ].join("\n"),
  );
  if (await apply(plan, "\nInstall them?", options)) print(hooks.activate);
}

async function uninstall(options: Options): Promise<void> {
  const [{ planHookUninstall }, { HOSTS }] = await load();
  const layout = dataLayout();
  const plan = await planHookUninstall(HOSTS[options.host], layout);
  if (!changes(plan)) return print(`There are no hooks of stretto's in ${plan.file.path}.`);
  print(`This removes stretto's hooks from ${plan.file.path}.`);
  if (await apply(plan, "Remove them?", options))
    print(`What they stored is still in ${layout.context}, which you may delete.`);
}

function changes({ file, edited }: HookPlan): boolean {
  return edited.text !== file.document.text;
}

async function apply(plan: HookPlan, question: string, options: Options): Promise<boolean> {
  // A script that runs this command has said what it wants.
  if (process.stdin.isTTY && !(await consent(question, options))) return false;
  const [{ applyHookPlan }] = await load();
  const backup = await applyHookPlan(plan, dataLayout());
  print(backup ? `\nDone.\nBackup: ${backup}` : "\nDone.");
  return true;
}
