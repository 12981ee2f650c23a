import { isInside } from "../../../storage/files/folders.ts";
import type { DataLayout } from "../../../storage/files/home.ts";
import type { ModeChange } from "../../../workflows/setup/mode.ts";
import { findFlow, fixedPath } from "../flows/flow-files.ts";
import { isFlowPath } from "../flows/flow-name.ts";
import type { ServerSettings } from "./types.ts";

/** Settings as `wrap` takes them. A flow outside the data directory is named as it is spelled, and never read. */
export async function modeChangeOf(layout: DataLayout, settings: Omit<ServerSettings, "name">): Promise<ModeChange> {
  const { mode, flow, decider, threshold, holdout } = settings;
  if (mode === "record" || flow === undefined) return { recordOnly: true };
  const path = isFlowPath(flow) ? fixedPath(flow) : await findFlow(layout, flow);
  const isOurs = path !== undefined && (await isInside(layout.home, path));
  const flags = Object.entries({
    "flow-decider": decider,
    "flow-threshold": threshold,
    ...(!isOurs && { flow }),
  });
  return {
    flow: isOurs ? path : undefined,
    shadow: mode === "shadow",
    holdout: holdout ?? 0,
    set: flags.flatMap(([name, value]) => (value === undefined ? [] : { name, value: String(value) })),
    unset: ["flow-shadow", ...flags.flatMap(([name, value]) => (value === undefined ? name : []))],
  };
}
