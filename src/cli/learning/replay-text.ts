import type { ReplayReport } from "../../replay/replay.ts";
import { REPLAY_CAVEAT, replayTables } from "../../replay/tables.ts";
import { table } from "../output.ts";

export function replayInWords(report: ReplayReport): string {
  const tables = replayTables(report);
  const section = (title: string, rows: string[][]) => (rows.length > 1 ? [`${title}\n${table(rows, "  ")}`] : []);
  return [
    `Replayed ${tables.scope}.\n${table(tables.headline, "  ")}`,
    ...section("By site", tables.sites),
    ...section("Missed turns under the ceiling", tables.missed),
    ...section(`Calibration: ${tables.calibrationError}`, tables.calibration),
    ...section("At other thresholds", tables.sweep),
    REPLAY_CAVEAT,
  ].join("\n\n");
}
