import { lstat } from "node:fs/promises";
import { sumOf } from "../../../util/collections.ts";
import type { Services } from "../services.ts";
import { findFlow } from "./flow-files.ts";

/** The slider replays each of these 19 times. */
const MAX_REPLAYED_SESSIONS = 200;

/** A flow's file, and the logs of the server's newest sessions that had no lookups. */
export async function replayInputs({ layout, index }: Services, flowId: string, server: string) {
  const path = await findFlow(layout, flowId);
  const unserved = index.sessions(server).filter(({ row }) => row.calls > 0 && row.mode !== "serve");
  const sessions = unserved.slice(0, MAX_REPLAYED_SESSIONS);
  const turns = sumOf(sessions, ({ row }) => row.turns);
  return {
    path,
    logs: [...new Set(sessions.map(({ path }) => path))],
    /** Differs whenever the flow or those sessions do. */
    version: [(await lstat(path)).mtimeMs, sessions.length, turns, sessions[0]?.row.id].join(" "),
  };
}
