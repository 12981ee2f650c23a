// Putting a server's settings into effect, once the user has seen the change.
import { createHash } from "node:crypto";
import { diffInWords } from "../../../core/review/diff-text.ts";
import { applyPlan, restartAdvice } from "../../../workflows/setup/apply.ts";
import { planUnlisted, planUnwrap, planWrap, type WrapPlan } from "../../../workflows/setup/plan.ts";
import { PolicyPlan, policyChangeInWords } from "../../../workflows/setup/policy-plan.ts";
import { confined } from "../files/confine.ts";
import { HttpError } from "../http/error.ts";
import type { KnownServer } from "./catalog.ts";
import { modeChangeOf } from "./mode-change.ts";
import type { ServerServices } from "./services.ts";
import type { PolicySettings, Rewrite, RewriteKind } from "./types.ts";

export async function previewRewrite(
  services: ServerServices,
  known: KnownServer,
  kind: RewriteKind,
): Promise<Rewrite> {
  return describe(await planFor(services, known, kind));
}

/** Makes the change that `digest` names, or none. Returns the backups. */
export async function rewrite(
  services: ServerServices,
  known: KnownServer,
  kind: RewriteKind,
  digest: string,
): Promise<string[]> {
  const plan = await planFor(services, known, kind);
  if (describe(plan).digest !== digest) {
    throw new HttpError(409, "the change is no longer the one that was shown", "Look at it again.");
  }
  return applyConfined(plan, known.server.name);
}

export async function applyConfined(plan: WrapPlan, name: string): Promise<string[]> {
  const { home, backups, registry, versions, flow, policy } = plan.layout;
  const flows = plan.policies.installs.length > 0 ? [versions, flow(name)] : [];
  for (const path of [backups, registry, policy(name), ...flows]) await confined(home, path);
  return applyPlan(plan);
}

/** What it takes to put settings into effect. `known` is absent for a new server. */
export async function planSettings(
  { configs, layout }: ServerServices,
  settings: PolicySettings & { name: string },
  known?: KnownServer,
): Promise<WrapPlan> {
  const change = await modeChangeOf(layout, settings, known);
  if (known?.entries.length) return planWrap({ ...configs, servers: [settings.name] }, change, layout);
  const policies = new PolicyPlan(layout);
  await planUnlisted(settings.name, change, policies, layout);
  return { layout, files: [], policies };
}

function planFor(services: ServerServices, known: KnownServer, kind: RewriteKind): Promise<WrapPlan> {
  if (kind === "rewrite") return planSettings(services, known.server, known);
  return planUnwrap({ ...services.configs, servers: [known.server.name] }, services.layout);
}

function describe(plan: WrapPlan): Rewrite {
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
