import { expect, test } from "vitest";
import { ToolCatalog } from "./tool-catalog.ts";

const tool = (name: string, description: string, readOnlyHint?: boolean) => ({
  name,
  description,
  ...(readOnlyHint !== undefined && { annotations: { readOnlyHint } }),
});

test("the given list or else the newest session describes a tool, and one mark against a read is enough", () => {
  const sessions = [
    { id: "1", steps: [], startedUnixMs: 1, tools: [tool("a", "old", false), tool("b", "old", true)] },
    { id: "2", steps: [], startedUnixMs: 2, tools: [tool("c", "new"), tool("b", "new"), tool("a", "new", true)] },
  ];
  for (const order of [sessions, sessions.toReversed()]) {
    const catalog = new ToolCatalog([tool("a", "given", true)]);
    for (const session of order) catalog.add(session);
    expect(catalog.tools()).toEqual([tool("a", "given", false), tool("b", "new", true), tool("c", "new")]);
  }
});
