import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { DataLayout } from "../../../storage/files/home.ts";
import { serverFlows } from "../../../storage/formats/server-flows.ts";
import type { SessionIndex } from "../../../storage/sessions/session-index.ts";
import { commandLine } from "../../reports/next.ts";
import { confined, confineTree } from "../files/confine.ts";
import { findFlow } from "../flows/flow-files.ts";
import { HttpError } from "../http/error.ts";
import { jobFile } from "./job-files.ts";
import type { JobRequest } from "./request.ts";

/** The options whose flags are not just their own names in kebab case. */
const FLAGS: Record<string, string> = { threshold: "--flow-threshold", hashFields: "--hash-field" };

export type JobTask = Awaited<ReturnType<typeof jobTaskOf>>;

/** A request as its workflow's options. Every path that the workflow will touch is in the data directory. */
export async function jobTaskOf(request: JobRequest, id: string, layout: DataLayout, index: SessionIndex) {
  const { server } = request;
  const sessions = await looseSessions(server, layout, index);
  for (const path of [layout.candidate(server), layout.flow(server), layout.policy(server), layout.backups]) {
    await confined(layout.home, path);
  }
  switch (request.kind) {
    case "learn":
    case "savings":
      return { ...request, sessions };
    case "redact":
      return { out: jobFile(layout, id, "redacted"), ...request, sessions };
    case "replay":
      return { ...request, sessions, flow: await flowFile(request, layout), html: jobFile(layout, id, "report.html") };
    default:
      return { ...request, sessions, flow: await flowFile(request, layout) };
  }
}

/** The command that does the same, to show to the user. It is never run. */
export function commandLineOf({ kind, server, sessions, ...options }: JobTask): string {
  const flags = Object.entries(options).flatMap(([option, value]) => {
    const flag = FLAGS[option] ?? `--${option.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
    const text = String(value ?? "");
    if (value === false || text === "") return [];
    if (value === true) return [flag];
    return text.startsWith("-") ? [`${flag}=${text}`] : [flag, text];
  });
  const words = [...(sessions ? ["--sessions", ...sessions] : []), ...flags];
  return server.startsWith("-") ? commandLine(kind, ...words, "--", server) : commandLine(kind, server, ...words);
}

/** The flow that was asked for. Without one, the workflow follows the server's policy, which may point anywhere. */
async function flowFile({ server, flow }: { server: string; flow?: string }, layout: DataLayout) {
  if (flow !== undefined) return findFlow(layout, flow);
  const { served, shadowed } = await serverFlows(server, layout);
  for (const path of [served, shadowed]) if (path) await confined(layout.home, path);
  return undefined;
}

/** All of a server's logs, if some lie in `logs` itself, where its name would not find them. */
async function looseSessions(server: string, layout: DataLayout, index: SessionIndex): Promise<string[] | undefined> {
  await index.refresh();
  const folder = layout.logs(server);
  const paths = new Set(index.sessions(server).map(({ path }) => path));
  const loose = [...paths].filter((path) => dirname(path) === layout.logsRoot);
  const all = existsSync(folder) ? [folder, ...loose] : loose;
  if (all.length === 0)
    throw new HttpError(404, `no sessions are recorded for ${server}`, "Work with the agent first.");
  await confineTree(layout.home, folder);
  return loose.length > 0 ? all : undefined;
}
