// JSON can nest deeper than the stack. Such a call is the agent's all the same, and must not harm the later ones.
import { expect, test } from "vitest";
import { chainOf, delivered, flowFile, lookupsAt, playLibrary, type Script, silentOn } from "./support/library.ts";
import { realRig } from "./support/rig.ts";

const DEEP = `${"[".repeat(20_000)}${"]".repeat(20_000)}`;
const callWith = (params: string) => `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{${params}}}`;

async function libraryWith(script: Script) {
  const rig = await realRig(["--flow", flowFile(), "--flow-deadline", "10000"]);
  await playLibrary(rig, script);
  return rig;
}

test("a write with such arguments overtakes the lookups", async () => {
  const { host, server } = await libraryWith({ answer: silentOn("-b") });
  const pending = host.call("get_member", { id: "m" });
  await server.until(() => lookupsAt(server).length === 2);
  host.send(callWith(`"name":"renew","arguments":{"id":"x","deep":${DEEP}}`));
  await server.sees(({ id }) => id === 1);
  server.send({ id: lookupsAt(server)[1].id, result: { content: [{ type: "text", text: "stale" }] } });
  expect(delivered(await pending)).toEqual([]);
});

test("such a _meta costs later calls no lookups", async () => {
  const { host } = await libraryWith({ opening: "initialized" });
  host.send(callWith(`"name":"get_book","arguments":{"id":"x"},"_meta":{"deep":${DEEP}}`));
  await host.answerTo(1);
  expect(delivered(await host.call("get_member", { id: "m" }))).toEqual(chainOf("m"));
});
