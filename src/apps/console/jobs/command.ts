import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { DataLayout } from "../../../storage/files/home.ts";
import type { SessionIndex } from "../../../storage/sessions/session-index.ts";
import { confined, confineTree } from "../files/confine.ts";
import { findFlow } from "../flows/flow-files.ts";
import { HttpError } from "../http/error.ts";
import { jobFile } from "./job-files.ts";
import type { JobRequest } from "./request.ts";

type Services = { layout: DataLayout; index: SessionIndex };

/** The arguments of `stretto` for a job. Every path that the command will touch is in the data directory. */
export async function argumentsOf(request: JobRequest, id: string, services: Services): Promise<string[]> {
  const { layout } = services;
  const { kind, server } = request;
  const sessions = await sessionFlags(server, services);
  for (const path of [layout.candidate(server), layout.flow(server), layout.backups]) await confined(layout.home, path);
  const flow = "flow" in request && request.flow !== undefined ? await findFlow(layout, request.flow) : undefined;
  const flags = Object.entries({ flow, ...ownFlags(request, (ending) => jobFile(layout, id, ending)) }).flatMap(
    ([name, value]) => {
      if (typeof value === "boolean") return value ? [`--${name}`] : [];
      const text = String(value ?? "");
      return text === "" ? [] : text.startsWith("-") ? [`--${name}=${text}`] : [`--${name}`, text];
    },
  );
  return server.startsWith("-") ? [kind, ...sessions, ...flags, "--", server] : [kind, server, ...sessions, ...flags];
}

type FlagValues = Record<string, string | string[] | number | boolean | undefined>;

function ownFlags(request: JobRequest, fileOf: (ending: string) => string): FlagValues {
  switch (request.kind) {
    case "learn":
      return { reads: request.reads, "follow-links": request.followLinks };
    case "replay":
      return { "flow-threshold": request.threshold, html: fileOf("report.html") };
    case "savings":
      return { price: request.price };
    case "redact": {
      const { hashFields, countBy, keepShared, verify } = request;
      return {
        out: fileOf("redacted"),
        "hash-field": hashFields,
        "count-by": countBy,
        "keep-shared": keepShared,
        verify,
      };
    }
    default:
      return {};
  }
}

/** None, unless some of the server's logs lie in `logs` itself, where its name would not find them. */
async function sessionFlags(server: string, { layout, index }: Services): Promise<string[]> {
  await index.refresh();
  const folder = layout.logs(server);
  const paths = new Set(index.sessions(server).map(({ path }) => path));
  const loose = [...paths].filter((path) => dirname(path) === layout.logsRoot);
  const folders = existsSync(folder) ? [folder] : [];
  if (folders.length + loose.length === 0) {
    throw new HttpError(404, `no sessions are recorded for ${server}`, "Work with the agent first.");
  }
  await confineTree(layout.home, folder);
  return loose.length > 0 ? ["--sessions", ...folders, ...loose] : [];
}
