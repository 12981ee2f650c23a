import { applyHookPlan, type HookPlan, planHookInstall, planHookUninstall } from "../../../host-config/hooks.ts";
import { HOSTS } from "../../../hosts/known.ts";
import { CONVERSATION_LIFETIME_HOURS } from "../../../integrations/hooks/record.ts";
import { type DataLayout, dataLayout } from "../../../storage/files/home.ts";
import { causeOf } from "../../../util/errors.ts";
import { ON_PROMPT_NOTICE } from "../../../workflows/setup/policy-plan.ts";
import { commandWith, type FlagsOf, listed } from "../../terminal/command.ts";
import { consent } from "../../terminal/consent.ts";
import { note, print, printJson, warn } from "../../terminal/output.ts";
import { CHANGE_FLAGS } from "../shared/flags.ts";
import { host } from "./flags.ts";

const FLAGS = commandWith(CHANGE_FLAGS).addOption(host("the host").makeOptionMandatory());

const hookInstall = listed(commandWith(FLAGS).description("It says what they will store and, at a terminal, asks."), {
  name: "install",
  summary: "add stretto's hooks to a host",
  examples: ["stretto hook install --host claude-code"],
});
const hookUninstall = listed(commandWith(FLAGS), {
  name: "uninstall",
  summary: "remove stretto's hooks from a host",
  examples: ["stretto hook uninstall --host claude-code"],
});

export const hook = commandWith()
  .description("Claude Desktop and VS Code have no hooks.")
  .addCommand(hookInstall)
  .addCommand(hookUninstall);

hookInstall.action(async (flags) => {
  const layout = dataLayout();
  const plan = await planHookInstall(HOSTS[flags.host], layout);
  const { hooks, file } = plan;
  await carryOut(plan, flags, {
    needless: `The hooks are already in ${file.path}.`,
    proposal: proposalOf(plan, layout),
    question: "\nInstall them?",
    advice: hooks.activate,
  });
});

export function proposalOf({ host, hooks, file }: HookPlan, layout: DataLayout): string {
  return [
    `This adds hooks on ${Object.keys(hooks.events).join(", ")} to ${file.path}.`,
    "",
    `They store your messages and the agent's replies, from every ${host.title} conversation, in ${layout.context}.`,
    "With them go the times of turns, compactions and writes, and the name and time of each MCP call.",
    `Only you can read these files, and the hooks delete one that has not changed for ${CONVERSATION_LIFETIME_HOURS} hours.`,
    "A conversation that calls a wrapped server is copied into that server's session log, and stays there.",
    "The hooks send nothing off this machine.",
    ...(hooks.addsContext ? ["", "If you approve a flow that was learned with --on-prompt:", ON_PROMPT_NOTICE] : []),
  ].join("\n");
}

hookUninstall.action(async (flags) => {
  const layout = dataLayout();
  const plan = await planHookUninstall(HOSTS[flags.host], layout);
  await carryOut(
    plan,
    flags,
    {
      needless: `There are no hooks of stretto's in ${plan.file.path}.`,
      proposal: `This removes stretto's hooks from ${plan.file.path}.`,
      question: "Remove them?",
      advice: `What they stored is still in ${layout.context}, which you may delete.`,
    },
    (error) => void warn(causeOf(error)),
  );
});

type Words = Record<"needless" | "proposal" | "question" | "advice", string>;

async function carryOut(
  plan: HookPlan,
  flags: FlagsOf<typeof FLAGS>,
  words: Words,
  onTrouble?: (error: unknown) => undefined,
): Promise<void> {
  const say = flags.json ? note : print;
  const hasChanges = plan.edited.text !== plan.file.document.text;
  say(hasChanges ? words.proposal : words.needless);
  // A script that runs this command has said what it wants.
  const applied = hasChanges && !flags.dryRun && (!process.stdin.isTTY || (await consent(words.question, flags)));
  const backup = applied ? await applyHookPlan(plan, dataLayout(), onTrouble) : undefined;
  if (applied) say(["\nDone.", ...(backup ? [`Backup: ${backup}`] : []), words.advice].join("\n"));
  if (flags.json) printJson({ applied, host: flags.host, file: plan.file.path, backups: backup ? [backup] : [] });
}
