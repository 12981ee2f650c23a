import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { PROXY, runNode } from "../support/programs.ts";
import { folderOf, jsonLines } from "../support/sessions.ts";
import { STATELESS } from "../transports/hosts.ts";
import { connect, PAIRINGS_IN_BOTH_ERAS } from "../transports/pairings.ts";
import { startStandIn } from "./stand-in.ts";

test.each(PAIRINGS_IN_BOTH_ERAS)("the judge works from $host to $server in $revision", async (pairing) => {
  const service = await startStandIn({ mind: (state) => state.call.arguments.chance });
  onTestFinished(() => void service.close());
  const home = folderOf({ "talk.jsonl": jsonLines([{ role: "user", content: "Yes." }]) });
  for (const [name, value] of Object.entries({ ...service.env, STRETTO_HOME: home })) vi.stubEnv(name, value);
  const host = await connect(pairing, ["--confirm-judge", "enforce", "--context", join(home, "{session}.jsonl")]);
  const _meta = { threadId: "talk" };

  const { result } = await host.request("tools/call", { name: "write", arguments: { chance: 0 }, _meta });
  expect(result.isError).toBe(true);
  expect(result.resultType).toBe(pairing.revision === STATELESS ? "complete" : undefined);
  expect((await host.call("write", { chance: 1 }, _meta)).result.isError).toBeUndefined();
  expect((await host.call("echo", { chance: 0 }, _meta)).result.isError).toBeUndefined();
  expect(service.bodies).toHaveLength(2);
});

test("a listening proxy refuses to enforce with a context file that it would not read", async () => {
  const flags = ["--listen", "127.0.0.1:0", "--confirm-judge", "enforce", "--context", "talk.jsonl"];
  const { status, stderr } = await runNode(PROXY, [...flags, "--", process.execPath]);
  expect([status, stderr]).toEqual([125, expect.stringContaining("cannot enforce confirmations")]);
});
