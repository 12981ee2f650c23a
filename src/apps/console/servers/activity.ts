import type { Mode } from "../../../core/sessions/episode.ts";
import type { SessionRow } from "../../../storage/sessions/summary.ts";

const PERIODS = 30;

/** The start of the period that is `ago` before this one, by this machine's calendar. */
const STARTS = {
  minute: (now: Date, ago: number) => new Date(now).setSeconds(0, 0) - ago * 60_000,
  hour: (now: Date, ago: number) => new Date(now).setMinutes(0, 0, 0) - ago * 3_600_000,
  day: (now: Date, ago: number) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - ago).getTime(),
};

export function countModes(rows: SessionRow[]): Record<Mode, number> {
  const counts = { record: 0, shadow: 0, serve: 0, holdout: 0 };
  for (const { calls, mode = "record" } of rows) if (calls > 0) counts[mode]++;
  return counts;
}

/** Sessions over time, in the shortest unit that takes in the oldest. `rows` are newest first. */
export function activityOf(rows: SessionRow[], now: Date) {
  const oldest = rows.at(-1)?.startedUnixMs ?? 0;
  const unit: keyof typeof STARTS =
    (["minute", "hour"] as const).find((unit) => STARTS[unit](now, PERIODS - 1) <= oldest) ?? "day";
  const periods = Array.from({ length: PERIODS }, (_, at) => {
    const [start, end] = [STARTS[unit](now, PERIODS - 1 - at), STARTS[unit](now, PERIODS - 2 - at)];
    const within = rows.filter(({ startedUnixMs }) => startedUnixMs >= start && startedUnixMs < end);
    return { startUnixMs: start, sessions: countModes(within) };
  });
  return { unit, periods };
}
