import { expect, test } from "vitest";
import { branchLookup, edited, flowOf, served, visit, visits } from "../../../../test/rollout/library.ts";
import { toolsLookedUp } from "../../flows/bindings.ts";
import { parseFlow } from "../../flows/parse.ts";
import { type Promotion, promote } from "./promote.ts";

const learned = flowOf(visits(0, 20));
const flow = edited(learned, ({ sites }) => sites.get_member.push(branchLookup(learned, 0.9)));
const verdicts = ({ lookups }: Promotion) => Object.fromEntries(lookups.map(({ tool, verdict }) => [tool, verdict]));

test("a lookup that never pays is dropped, and the rest are kept, chain and all", () => {
  const promotion = promote(flow, visits(100, 10));
  expect(verdicts(promotion)).toEqual({ get_member: "kept", get_loan: "kept", get_branch: "dropped" });
  expect(parseFlow(JSON.stringify(promotion.flow), "promoted").sites).toEqual(learned.sites);
});

test("use every time in ten sessions is enough, even of one task and at a high threshold", () => {
  const same = Array.from({ length: 10 }, (_, i) => ({ id: `again-${i}`, steps: visit(100).steps.slice(0, -2) }));
  const sure = edited(learned, ({ sites }) => {
    for (const [lookup] of Object.values(sites)) lookup.with_conversation.weights["base-rate"] = 9;
  });
  expect(verdicts(promote(sure, same, { threshold: 0.95 }))).toEqual({ get_member: "kept", get_loan: "kept" });
});

test("few sessions decide nothing, and as many more as it asks for do", () => {
  const early = promote(flow, visits(100, 2));
  expect(new Set(Object.values(verdicts(early)))).toEqual(new Set(["needs-more-sessions"]));
  expect(early.flow.sites).toEqual({});
  const more = Math.max(...early.lookups.map(({ moreSessions }) => moreSessions));
  expect(Object.values(verdicts(promote(flow, visits(100, 2 + more))))).toEqual(["kept", "kept", "dropped"]);
});

test("use just above the threshold is not proof", () => {
  const sessions = [...visits(100, 4, { branch: 1 }), ...visits(200, 6)];
  expect(verdicts(promote(flow, sessions)).get_branch).toBe("needs-more-sessions");
  expect(toolsLookedUp(promote(flow, sessions).flow)).not.toContain("get_branch");
  expect(toolsLookedUp(promote(flow, sessions, { keepUnproven: true }).flow)).toContain("get_branch");
});

test("a lookup that is still undecided after many sessions stays if it paid in them", () => {
  const rarely = (branch: number) => {
    const many = visits(100, 60).map((episode) => ({ ...episode, steps: episode.steps.slice(0, 1) }));
    const rare = visits(300, 2, { branch }).map((episode) => ({ ...episode, steps: episode.steps.slice(0, -2) }));
    return promote(flow, [...many, ...rare]).lookups.find(({ tool }) => tool === "get_branch");
  };
  expect(rarely(1)).toMatchObject({ verdict: "needs-more-sessions", inFlow: true });
  expect(rarely(0)).toMatchObject({ verdict: "needs-more-sessions", inFlow: false });
});

test("the same tool is judged apart at each site", () => {
  const twice = edited(flow, ({ sites }) => {
    sites.find_member.push({ ...branchLookup(learned, 0.9), args: { branch_id: { constant: "B-0" } } });
  });
  const { lookups } = promote(twice, visits(100, 30, { branch: 1 }));
  const branches = lookups.filter(({ tool }) => tool === "get_branch").map(({ site, verdict }) => [site, verdict]);
  expect(Object.fromEntries(branches)).toEqual({ get_member: "kept", find_member: "dropped" });
});

test("served sessions count neither for nor against a lookup", () => {
  const promotion = promote(
    learned,
    visits(100, 20).map((episode) => served(episode)),
  );
  expect(promotion).toMatchObject({ sessions: 0, servedSessions: 20 });
  expect(verdicts(promotion).get_loan).toBe("needs-more-sessions");
});

test("a dropped lookup takes its values in map.ids with it", () => {
  const featured = edited(flow, ({ sites, map }) => {
    sites.get_member[1].features = ["$.tier"];
    map.ids["get_member $.tier"] = ["gold"];
  });
  expect(promote(featured, visits(100, 10)).flow.map.ids).toEqual({});
});
