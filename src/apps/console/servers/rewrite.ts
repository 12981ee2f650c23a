// Putting a server's settings into effect, once the user has seen the change.
import { createHash } from "node:crypto";
import { diffInWords } from "../../../core/review/diff-text.ts";
import { applyPlan, restartAdvice } from "../../../workflows/setup/apply.ts";
import { planUnlisted, planUnwrap, planWrap, type WrapPlan } from "../../../workflows/setup/plan.ts";
import { PolicyPlan, policyChangeInWords } from "../../../workflows/setup/policy-plan.ts";
import { tryEdits } from "../../../workflows/setup/trial.ts";
import { confined } from "../files/confine.ts";
import { HttpError } from "../http/error.ts";
import type { Services } from "../work/services.ts";
import type { KnownServer, PolicySettings } from "./catalog.ts";
import { modeChangeOf } from "./mode-change.ts";

export type RewriteKind = "rewrite" | "unwrap";

/** A change as the user is shown it, and a function that makes it if it is still the one that `digest` names. */
export async function planRewrite(services: Services, known: KnownServer, kind: RewriteKind) {
  const { name } = known.server;
  const plan = await (kind === "rewrite"
    ? planSettings(services, known.server, known)
    : planUnwrap({ ...services.configs, servers: [name] }, services.layout));
  const preview = describe(plan);
  function apply(digest: string) {
    if (digest === preview.digest) return applyConfined(plan, name);
    throw new HttpError(409, "the change is no longer the one that was shown", "Look at it again.");
  }
  return { preview, apply };
}

export async function applyConfined(plan: WrapPlan, name: string): Promise<string[]> {
  const { home, backups, registry, versions, flow, policy } = plan.layout;
  const flows = plan.policies.installs.length > 0 ? [versions, flow(name)] : [];
  for (const path of [backups, registry, policy(name), ...flows]) await confined(home, path);
  // The page has no place for the warning on an entry that fails either way. Its connection test shows that.
  const [reason] = (await tryEdits(plan, () => {})).refusals.values();
  if (reason) throw new HttpError(409, `${name} was left alone: ${reason}`, "Nothing was changed.");
  return applyPlan(plan);
}

/** What it takes to put settings into effect. `known` is absent for a new server. */
export async function planSettings(
  { configs, layout }: Services,
  settings: PolicySettings & { name: string },
  known?: KnownServer,
): Promise<WrapPlan> {
  const change = await modeChangeOf(layout, settings, known);
  if (known?.entries.length) return planWrap({ ...configs, servers: [settings.name] }, change, layout);
  const policies = new PolicyPlan(layout);
  await planUnlisted(settings.name, change, policies, layout);
  return { layout, files: [], policies };
}

function describe(plan: WrapPlan) {
  const change = {
    files: plan.files
      .filter(({ servers }) => servers.length > 0)
      .map(({ host, file, servers }) => ({ title: host.title, file: file.path, reload: host.reload, servers })),
    restart: restartAdvice(plan),
    // A version's path names its content.
    installs: plan.policies.installs.map(({ from, to, diff }) => ({ from, to, changes: diff && diffInWords(diff) })),
    policies: plan.policies.changed.map((policy) => ({
      file: policy.file,
      changes: policyChangeInWords(policy).join("\n"),
    })),
  };
  return { ...change, digest: createHash("sha256").update(JSON.stringify(change)).digest("hex") };
}
