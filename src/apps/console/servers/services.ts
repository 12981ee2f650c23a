import type { LimitFunction } from "p-limit";
import type { ConfigChoice } from "../../../host-config/configs.ts";
import type { DataLayout } from "../../../storage/files/home.ts";
import type { SessionIndex } from "../../../storage/sessions/session-index.ts";
import type { Replayer } from "../flows/replayer.ts";
import type { LogReader } from "../sessions/tasks.ts";

export interface ServerServices {
  layout: DataLayout;
  configs: ConfigChoice;
  index: SessionIndex;
  reader: LogReader;
  replayer: Replayer;
  inTurn: LimitFunction;
}
