import { expect, test } from "vitest";
import { activityOf } from "./activity.ts";

const now = new Date(2027, 2, 10, 12, 30, 30);
const rowsAt = (...minutesAgo: number[]): any =>
  minutesAgo.map((minutes) => ({ calls: 1, mode: "serve", startedUnixMs: now.getTime() - minutes * 60_000 }));

test.each([
  [[0, 2, 2], "minute", [2, 0, 1]],
  [[0, 10, 120], "hour", [1, 0, 2]],
  [[0, 24 * 60, 90 * 24 * 60], "day", [0, 1, 1]],
])("sessions %j minutes ago are counted by the %s", (minutesAgo, unit, lastThree) => {
  const activity = activityOf(rowsAt(...minutesAgo), now);
  expect([activity.unit, activity.periods.slice(-3).map(({ sessions }) => sessions.serve)]).toEqual([unit, lastThree]);
});
