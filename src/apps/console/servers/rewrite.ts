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
import { checkReadable, type KnownServer, type PolicySettings } from "./catalog.ts";
import { checkedSettings, modeChangeOf } from "./mode-change.ts";

const PASTE_AGAIN = "Copy the config from the server's page into your host once more, so that it follows the policy.";

export type RewriteKind = "rewrite" | "unwrap";

/** A change as the user is shown it, and a function that makes it if it is still the one that `digest` names. */
export async function planRewrite(
  services: Services,
  known: KnownServer,
  kind: RewriteKind,
  change?: Partial<PolicySettings>,
) {
  const { layout, configs } = services;
  const { server } = known;
  const { name } = server;
  checkReadable(known);
  const settings = change ? await checkedSettings(layout, { ...server, ...change }, known) : server;
  const plan = await (kind === "rewrite"
    ? planSettings(services, { ...settings, name }, known)
    : planUnwrap({ ...configs, servers: [name] }, layout));
  const preview = await describe(plan, known, services);
  function apply(digest: string) {
    if (digest === preview.digest) return applyConfined(plan, name);
    throw new HttpError(409, "the change is no longer the one that was shown", "Look at it again.");
  }
  return { preview, apply };
}

export async function applyConfined(plan: WrapPlan, name: string) {
  const { home, backups, registry, versions, flow, policy } = plan.layout;
  const flows = plan.policies.installs.length > 0 ? [versions, flow(name)] : [];
  for (const path of [backups, registry, policy(name), ...flows]) await confined(home, path);
  const warnings: string[] = [];
  const warn = (text: string) => warnings.push(text);
  const [reason] = (await tryEdits(plan, warn)).refusals.values();
  if (reason) throw new HttpError(409, `${name} was left alone: ${reason}`, "Nothing was changed.");
  return { backups: await applyPlan(plan, warn), warnings };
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

async function describe(plan: WrapPlan, { server, entries }: KnownServer, { layout, compare }: Services) {
  const { installs, changed } = plan.policies;
  // An entry that we cannot see, and that was written before the server had a policy, does not follow one.
  const needsPasting = entries.length === 0 && (server.ignoresPolicy || changed.some(({ before }) => !before));
  const change = {
    files: plan.files
      .filter(({ servers }) => servers.length > 0)
      .map(({ host, file, servers }) => ({ title: host.title, file: file.path, reload: host.reload, servers })),
    restart: needsPasting ? [PASTE_AGAIN] : restartAdvice(plan),
    policies: changed.map((policy) => ({ file: policy.file, changes: policyChangeInWords(policy).join("\n") })),
  };
  // A version's path names its content. How it differs is left out, since new sessions may change that.
  const named = JSON.stringify([change, installs.map(({ to }) => to)]);
  async function withChanges({ name, from, to, diff }: (typeof installs)[number]) {
    const compared = diff && (await compare(name, { path: from, from: layout.flow(name) }));
    return { from, to, changes: compared && diffInWords(compared.diff) };
  }
  return {
    ...change,
    installs: await Promise.all(installs.map(withChanges)),
    digest: createHash("sha256").update(named).digest("hex"),
  };
}
