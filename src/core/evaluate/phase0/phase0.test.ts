import { expect, test } from "vitest";
import { served, TOOLS, visits } from "../../../../test/rollout/library.ts";
import { call, episode, read, times } from "../../../../test/support/episodes.ts";
import type { Episode } from "../../sessions/episode.ts";
import { Phase0 } from "./phase0.ts";

function reportOn(episodes: Episode[]) {
  const phase0 = new Phase0();
  for (const episode of episodes) phase0.add(episode);
  return phase0.report({ tools: TOOLS });
}

test("served sessions lower neither the ceiling nor the projection, and alone give no projection", () => {
  const [recorded, helped] = [visits(0, 10), visits(100, 10).map((episode) => served(episode))];
  const { ceiling, projected } = reportOn(recorded);
  expect(projected.saved).toBeGreaterThan(0);
  expect(reportOn([...recorded, ...helped])).toMatchObject({ servedSessions: 10, ceiling, projected });
  expect(reportOn(helped).projected).toMatchObject({ saved: 0, net: 0 });
});

test.each([
  ["a folder joined to a name", (i) => ({ path: `/d${i}/a${i}.md` })],
  ["an argument carried on", (i) => ({ where: `/d${i}` })],
  ["a constant beside a value", (i) => ({ full: true, name: `a${i}.md`, limit: 7 })],
])("a read of %s is under the ceiling, as it is in the projection", (_, wanted) => {
  const phase0 = new Phase0();
  const visit = (i) => episode(i, call("first", { at: `/d${i}` }, `[FILE] a${i}.md`), call("next", wanted(i)));
  for (const each of times(10, visit)) phase0.add(each);
  const { ceiling, projected } = phase0.report({ tools: [read("first"), read("next")] });
  expect(projected.saved).toBeGreaterThan(0);
  expect(ceiling).toBe(projected.saved);
});

test("one session teaches no flow, and still shows a ceiling for joined and carried values, but not for new ones", () => {
  const ceilingOf = (args) => {
    const phase0 = new Phase0();
    phase0.add(episode(0, call("first", { at: "/d" }, "[FILE] a.md"), call("next", args)));
    return phase0.report({ tools: [read("first"), read("next")] }).ceiling > 0;
  };
  expect([{ path: "/d/a.md" }, { where: "/d" }, { path: "/d/b.md" }].map(ceilingOf)).toEqual([true, true, false]);
});
