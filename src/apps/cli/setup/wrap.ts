import { Option } from "commander";
import { diffInWords } from "../../../core/review/diff-text.ts";
import { parseFlag } from "../../../host-config/launch.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { StrettoError } from "../../../util/errors.ts";
import type { Reader } from "../../../util/flag.ts";
import { isPath } from "../../../workflows/inputs/flows.ts";
import { adviceAfterWrapping, applyPlan, hasChanges, restartAdvice } from "../../../workflows/setup/apply.ts";
import type { FlowInstall } from "../../../workflows/setup/install.ts";
import {
  type FilePlan,
  planUnwrap,
  planWrap,
  type ServerChange,
  type WrapPlan,
} from "../../../workflows/setup/plan.ts";
import { type PolicyChange, policyChangeInWords } from "../../../workflows/setup/policy-plan.ts";
import { commandLine, nextInWords } from "../../reports/next.ts";
import { commandWith, type FlagsOf } from "../../terminal/command.ts";
import { consent } from "../../terminal/consent.ts";
import { EXIT_FINDING } from "../../terminal/exit.ts";
import { note, print, printJson } from "../../terminal/output.ts";
import { CHANGE_FLAGS } from "../shared/flags.ts";
import { CONFIG_FLAGS, MODE_FLAGS, MODE_HEADING, SERVERS_OPERAND } from "./flags.ts";

const flagNames: Reader<string[]> = (text, earlier = []) => [...earlier, parseFlag(text).name];

export const wrap = commandWith(CONFIG_FLAGS, CHANGE_FLAGS, MODE_FLAGS)
  .description(
    "It shows the change and asks first. It edits a host's config once, with a backup; after that a change of mode goes to the server's policy file, and needs no restart. It exits with 1 if a server that you named had to be left alone.",
  )
  .addArgument(SERVERS_OPERAND)
  .optionsGroup(MODE_HEADING)
  .option("--keep-serving", "with --flow and --shadow, go on serving the flow in use beside the new one")
  .option("--unset <FLAG>", "take one of the proxy's flags away (repeatable)", flagNames)
  .addOption(new Option("--record-only", "stop using a flow").conflicts(["flow", "shadow", "holdout"]));

wrap.action(async (servers, flags) => {
  if (typeof flags.flow === "string" && !isPath(flags.flow, dataLayout()) && servers.length === 0) {
    const next = `If that is a server's name, put it first: ${commandLine("wrap", flags.flow, "--flow")}`;
    throw new StrettoError(`there is no flow file ${flags.flow}`, next);
  }
  const plan = await planWrap({ servers, host: flags.host, config: flags.config }, flags, dataLayout());
  await carryOut(plan, flags, async () => [...(await adviceAfterWrapping(plan)), ...nextSteps(plan)]);
  const wasRefused = plan.files.some((file) => file.servers.some(({ outcome }) => outcome === "skipped"));
  if (wasRefused && servers.length > 0) process.exitCode = EXIT_FINDING;
});

function nextSteps({ files, policies }: WrapPlan): string[] {
  const steps = [...files.flatMap((file) => file.servers), ...policies.changed].flatMap(({ name, mode }) => {
    const next = { record: ["status"], shadow: ["promote", name], serve: ["savings", name] };
    return mode ? nextInWords("work as usual, then", commandLine(...next[mode])) : [];
  });
  return [...new Set(steps)];
}

export const unwrap = commandWith(CONFIG_FLAGS, CHANGE_FLAGS)
  .description("It gives back the original bytes, and keeps what you have edited since.")
  .addArgument(SERVERS_OPERAND);

unwrap.action(async (servers, flags) => {
  const layout = dataLayout();
  const plan = await planUnwrap({ servers, host: flags.host, config: flags.config }, layout);
  await carryOut(plan, flags, async () => [
    `Logs and flows stay in ${layout.home}, and hooks stay until \`stretto hook uninstall --host HOST\`.`,
  ]);
});

const DOING = { record: "record", shadow: "shadow its flow", serve: "serve its flow" };

/** Shows a plan, asks, and applies it. `advice` is printed after a change. */
async function carryOut(
  plan: WrapPlan,
  flags: FlagsOf<typeof CHANGE_FLAGS>,
  advice: () => Promise<string[]>,
): Promise<void> {
  const { files } = plan;
  const { installs, changed: policies } = plan.policies;
  // A newly wrapped server's policy is empty, so there is nothing to show.
  const shown = policies.filter((policy) => policyChangeInWords(policy).length > 0);
  const blocks = [...files.map(describeFile), ...shown.map(describePolicy), ...installs.map(describeInstall)];
  (flags.json ? note : print)(blocks.join("\n\n"));

  const agreed = !flags.dryRun && (!hasChanges(plan) || (await consent("\nMake these changes?", flags)));
  // Even with no change to a config, the registry learns of its servers.
  const backups = agreed ? await applyPlan(plan) : [];
  const applied = agreed && hasChanges(plan);
  const configs = files.map(({ host, file, servers }) => ({ host: host.id, file: file.path, servers }));
  if (flags.json) return printJson({ applied, configs, policies, backups });
  if (!hasChanges(plan)) return print("\nNothing to change.");
  if (applied)
    print(
      ["\nDone.", ...backups.map((backup) => `Backup: ${backup}`), ...restartAdvice(plan), ...(await advice())].join(
        "\n",
      ),
    );
}

function describePolicy(change: PolicyChange): string {
  const lines = policyChangeInWords(change).map((line) => `    ${line}`);
  return [
    `${change.file} (policy)`,
    `  ${change.name}: ${change.after ? DOING[change.mode] : "remove it"}`,
    ...lines,
  ].join("\n");
}

function describeInstall({ from, to, diff }: FlowInstall): string {
  const copy = `Copy ${from}\n  to ${to}, which learning again leaves alone.`;
  return diff ? `${copy}\n${diffInWords(diff)}` : copy;
}

function describeFile({ host, file, servers }: FilePlan): string {
  return [`${file.path} (${host.title})`, ...servers.map(describeServer)].join("\n");
}

function describeServer({ name, project, outcome, mode, reason, before, after }: ServerChange): string {
  const label = `  ${name}${project ? ` (in ${project})` : ""}:`;
  if (outcome === "skipped") return `${label} left alone: ${reason}.`;
  if (outcome === "unchanged") return `${label} ${mode ? `already set to ${DOING[mode]}` : "not wrapped"}`;
  if (before === after) return `${label} its entry stays as it is`;
  return `${label} ${mode ? DOING[mode] : "unwrap"}\n    - ${before}\n    + ${after}`;
}
