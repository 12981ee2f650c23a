import { expect, test } from "vitest";
import { audit } from "../../src/core/evaluate/audit/audit.ts";
import { promote } from "../../src/core/evaluate/promote/promote.ts";
import { replay } from "../../src/core/evaluate/replay.ts";
import { lookupsOf } from "../../src/core/flows/bindings.ts";
import { learnFlow } from "../../src/core/learn/learn.ts";
import { sharedPath } from "../support/programs.ts";
import { readDomain, splitByTask } from "./corpus.ts";
import { branchLookup, edited } from "./library.ts";

const folder = sharedPath("corpus/retail");

test.skipIf(!folder)(
  "on retail, split by task, promotion keeps net and drops a lookup that never pays, and audit sees no drift",
  async () => {
    const { train, tools } = await readDomain(folder);
    const [learning, proving] = splitByTask(train, 2);
    const { flow } = learnFlow(learning, { tools });
    const promoted = promote(flow, proving, { tools }).flow;
    const [before, after] = [flow, promoted].map((it) => replay(it, proving, { tools }).net);
    expect(before).toBeGreaterThan(0.15);
    expect(after).toBeGreaterThanOrEqual(before - 0.001);

    const useless = { ...branchLookup(flow, 0.9), tool: "get_order_details", args: { order_id: { path: "$.email" } } };
    const padded = promote(
      edited(flow, ({ sites }) => sites.get_user_details.push(useless)),
      proving,
      { tools },
    );
    expect(
      padded.lookups.find(({ binding }) => binding.includes("order_id ← get_user_details at $.email")),
    ).toMatchObject({ verdict: "dropped", used: 0 });
    expect(lookupsOf(padded.flow)).toEqual(lookupsOf(promoted));
    expect(audit(flow, learning, { tools }).findings).toEqual([]);
  },
  180_000,
);
