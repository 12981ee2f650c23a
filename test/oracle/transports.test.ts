import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderOf, jsonLines } from "../support/sessions.ts";
import { STATELESS } from "../transports/hosts.ts";
import { connect, PAIRINGS_IN_BOTH_ERAS } from "../transports/pairings.ts";
import { startStandIn } from "./stand-in.ts";

test.each(PAIRINGS_IN_BOTH_ERAS)("the judge works from $host to $server in $revision", async (pairing) => {
  const service = await startStandIn({ mind: (state) => state.call.arguments.chance });
  onTestFinished(() => void service.close());
  const home = folderOf({ "context.jsonl": jsonLines([{ role: "user", content: "Yes." }]) });
  for (const [name, value] of Object.entries({ ...service.env, STRETTO_HOME: home })) vi.stubEnv(name, value);
  const host = await connect(pairing, ["--confirm-judge", "enforce", "--context", join(home, "context.jsonl")]);

  const { result } = await host.call("write", { chance: 0 });
  expect(result.isError).toBe(true);
  expect(result.resultType).toBe(pairing.revision === STATELESS ? "complete" : undefined);
  expect((await host.call("write", { chance: 1 })).result.isError).toBeUndefined();
  expect((await host.call("echo", { chance: 0 })).result.isError).toBeUndefined();
  expect(service.bodies).toHaveLength(2);
});
