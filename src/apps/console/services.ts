import pLimit from "p-limit";
import type { ConfigChoice } from "../../host-config/configs.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { SessionIndex } from "../../storage/sessions/session-index.ts";
import { note } from "../terminal/output.ts";
import { createReplayer } from "./flows/replayer.ts";
import { JobRunner } from "./jobs/runner.ts";
import type { LogReader } from "./sessions/tasks.ts";
import { Background } from "./work/background.ts";

/** What the routes share. `configs` says which of the hosts' configs to read and rewrite. */
export function startServices(layout: DataLayout, configs: ConfigChoice) {
  const reader: LogReader = new Background();
  const index = new SessionIndex(layout, {
    summarise: (files) => reader.run("summariseLogs", files),
    onWarning: (text) => note(`stretto-console: ${text}`),
  });
  // Each change looks at files and then writes or moves them, so they go one at a time.
  const inTurn = pLimit(1);
  return { layout, configs, index, reader, inTurn, replayer: createReplayer(index), jobs: new JobRunner(layout) };
}

export type Services = ReturnType<typeof startServices>;
