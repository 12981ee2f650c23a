// Writing a server's settings into its hosts' configs, once the user has seen the edit.
import { createHash } from "node:crypto";
import { diffInWords } from "../../../core/review/diff-text.ts";
import { applyPlan } from "../../../workflows/setup/apply.ts";
import { planUnwrap, planWrap, type WrapPlan } from "../../../workflows/setup/plan.ts";
import { confined } from "../files/confine.ts";
import { HttpError } from "../http/error.ts";
import { modeChangeOf } from "./mode-change.ts";
import type { ServerServices } from "./services.ts";
import type { Rewrite, RewriteKind, Server } from "./types.ts";

export async function previewRewrite(services: ServerServices, server: Server, kind: RewriteKind): Promise<Rewrite> {
  return describe(await planFor(services, server, kind));
}

/** Makes the change that `digest` names, or none. Returns the backups. */
export async function rewrite(
  services: ServerServices,
  server: Server,
  kind: RewriteKind,
  digest: string,
): Promise<string[]> {
  const plan = await planFor(services, server, kind);
  if (describe(plan).digest !== digest) {
    throw new HttpError(409, "the change is no longer the one that was shown", "Look at it again.");
  }
  const { home, backups, registry } = services.layout;
  for (const path of [backups, registry, ...plan.installs.map(({ to }) => to)]) await confined(home, path);
  return applyPlan(plan);
}

async function planFor({ configs, layout }: ServerServices, server: Server, kind: RewriteKind): Promise<WrapPlan> {
  const selection = { ...configs, servers: [server.name] };
  if (kind === "unwrap") return planUnwrap(selection, layout);
  return planWrap(selection, await modeChangeOf(layout, server), layout);
}

function describe({ files, installs }: WrapPlan): Rewrite {
  const touched = files.filter(({ servers }) => servers.length > 0);
  const hash = createHash("sha256").update(JSON.stringify(touched.map(({ file, servers }) => [file.path, servers])));
  for (const { bytes } of installs) hash.update(bytes);
  return {
    files: touched.map(({ host, file, servers }) => ({
      title: host.title,
      file: file.path,
      reload: host.reload,
      servers,
    })),
    installs: installs.map(({ from, to, diff }) => ({ from, to, changes: diff && diffInWords(diff) })),
    digest: hash.digest("hex"),
  };
}
