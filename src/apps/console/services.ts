import type { ConfigChoice } from "../../host-config/configs.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { JobRunner } from "./jobs/runner.ts";
import { SessionIndex } from "./sessions/session-index.ts";
import { Analyst } from "./work/analyst.ts";
import { Background } from "./work/background.ts";
import { type InTurn, takingTurns } from "./work/turns.ts";

/** What the routes share. */
export interface Services {
  layout: DataLayout;
  /** Which of the hosts' configs to read and rewrite. */
  configs: ConfigChoice;
  index: SessionIndex;
  /** Reads logs. It never waits behind a replay. */
  reader: Background;
  analyst: Analyst;
  jobs: JobRunner;
  /** Each change looks at files and then writes or moves them, so they go one at a time. */
  inTurn: InTurn;
}

export function startServices(layout: DataLayout, configs: ConfigChoice): Services {
  const reader = new Background();
  const index = new SessionIndex(layout, reader);
  return { layout, configs, index, reader, analyst: new Analyst(), jobs: new JobRunner(layout), inTurn: takingTurns() };
}
