// What `wrap` and `unwrap` do with a plan: show it, ask, and apply it.

import { diffInWords } from "../../../core/review/diff-text.ts";
import { applyPlan, hasChanges, restartAdvice } from "../../../workflows/setup/apply.ts";
import type { FlowInstall } from "../../../workflows/setup/install.ts";
import type { FilePlan, ServerChange, WrapPlan } from "../../../workflows/setup/plan.ts";
import { type PolicyChange, policyChangeInWords } from "../../../workflows/setup/policy-plan.ts";
import type { FlagsOf } from "../../terminal/command.ts";
import { consent } from "../../terminal/consent.ts";
import { note, print, printJson } from "../../terminal/output.ts";
import type { CHANGE_FLAGS } from "../shared/flags.ts";

const DOING = { record: "record", shadow: "shadow its flow", serve: "serve its flow" };

/** `advice` is printed after a change. */
export async function carryOut(
  plan: WrapPlan,
  flags: FlagsOf<typeof CHANGE_FLAGS>,
  advice: () => Promise<string[]>,
): Promise<void> {
  const files = plan.files.filter(({ servers }) => servers.length > 0);
  const { installs, changed: policies } = plan.policies;
  // The empty policy of a server that is being wrapped is no news.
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
  if (!applied) return;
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
