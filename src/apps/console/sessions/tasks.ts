import { recordedTools } from "../../../storage/sessions/log.ts";
import { summariseLogs } from "../../../storage/sessions/summary.ts";
import type { Background } from "../work/background.ts";
import { callDetail } from "./call-detail.ts";
import { timelineOf } from "./timeline.ts";

export const SESSION_TASKS = { summariseLogs, timelineOf, callDetail, recordedTools };

/** The thread that reads logs. It never waits behind a replay. */
export type LogReader = Background<typeof SESSION_TASKS>;
