import { applyHookPlan, planHookInstall } from "../../../host-config/hooks.ts";
import { takeInventory } from "../../../host-config/inventory.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { causeOf } from "../../../util/errors.ts";
import type { WrapPlan } from "../../../workflows/setup/plan.ts";
import { consent } from "../../terminal/consent.ts";
import { note, print, warn } from "../../terminal/output.ts";
import { proposalOf } from "./hook.ts";

const WHY = "Without hooks, a subagent, a compaction or a cleared conversation misses lookups.";

/** The hooks store every conversation, so `--yes` alone does not agree to them: that takes `--hooks`, or an answer. */
export async function offerHooks(
  { files }: WrapPlan,
  flags: Partial<Record<"hooks" | "yes" | "json" | "dryRun", boolean>>,
): Promise<void> {
  const layout = dataLayout();
  const say = flags.json ? note : print;
  const chosen = files.filter(
    ({ host, servers }) => host.hooks && servers.some(({ outcome }) => flags.hooks || outcome === "wrapped"),
  );
  if (flags.hooks === false || chosen.length === 0) return;
  // The user may have declined the edit.
  const { configured } = await takeInventory({}, layout);
  const hosts = new Set(
    chosen
      .filter(({ file }) => configured.some((it) => it.file.path === file.path && it.entry.launch))
      .map(({ host }) => host),
  );
  for (const host of hosts) {
    const plan = await planHookInstall(host, layout).catch(
      (error) => void warn(`no hooks were added: ${causeOf(error)}`),
    );
    if (!plan || plan.edited.text === plan.file.document.text) continue;
    const later = `Add them with \`stretto hook install --host ${host.id}\`.`;
    if (!flags.hooks && (flags.yes || !process.stdin.isTTY)) {
      say(`${WHY} ${later}`);
      continue;
    }
    say(`\n${WHY}\n${proposalOf(plan, layout)}`);
    if (flags.dryRun || !(await consent("\nInstall them?", { yes: flags.hooks }, later))) continue;
    await applyHookPlan(plan, layout);
    say(`\nThe hooks are in. ${plan.hooks.activate}`);
  }
}
