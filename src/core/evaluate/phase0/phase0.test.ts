import { expect, test } from "vitest";
import { served, TOOLS, visits } from "../../../../test/rollout/library.ts";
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
