// Whose call it is, through the built proxy. A call that joins the wrong conversation gets that one's data.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { claimName, claimsFolder } from "../../src/storage/formats/hook-files.ts";
import { scratch } from "../support/programs.ts";
import { listeningProxy, PLAIN_COMMAND } from "../transports/harness.ts";
import { HttpHost, STATELESS } from "../transports/hosts.ts";
import { servingFlags } from "../transports/library-flow.ts";
import { delivered, flowFile, loansOf, playLibrary } from "./support/library.ts";
import { realRig } from "./support/rig.ts";

/** Two lookups a result leave the books for later, so that the next call of the same conversation would bring them. */
async function libraryWith(flags: string[] = []) {
  const rig = await realRig(["--flow", flowFile(), "--flow-deadline", "60000", "--flow-per-call", "2", ...flags]);
  await playLibrary(rig);
  return rig.host;
}

/** The flags for a context folder in which a hook has seen one call coming. */
function hooked(tool: string, args: object): string[] {
  const folder = scratch();
  const claim = { stretto_call: 1, conversation: "hooked", tool, unix_ms: Date.now(), host_pid: 0 };
  mkdirSync(claimsFolder(folder));
  writeFileSync(join(claimsFolder(folder), claimName.whole(args, "call-1")), JSON.stringify(claim));
  return ["--context", join(folder, "{session}.jsonl")];
}

test.each([
  ["0", "1"],
  ["9007199254740992", "9007199254740993"],
])("the numbers %s and %s name two conversations", async (...names) => {
  const host = await libraryWith();
  for (const name of names) {
    const params = `{"name":"get_member","arguments":{"id":"m"},"_meta":{"threadId":${name}}}`;
    host.send(`{"jsonrpc":"2.0","id":"${name}","method":"tools/call","params":${params}}`);
    expect(delivered(await host.answerTo(name))).toEqual(loansOf("m"));
  }
});

test("a call that no hook saw stays in the conversation that it names", async () => {
  const host = await libraryWith(hooked("get_member", { id: "m" }));
  await host.call("get_member", { id: "m" });
  expect(delivered(await host.call("get_member", { id: "m" }, { threadId: "other" }))).toEqual(loansOf("m"));
});

test("a call that no hook saw and that names nothing goes on from the last one", async () => {
  const host = await libraryWith(hooked("get_member", { id: "m" }));
  await host.call("get_member", { id: "m" });
  expect(delivered(await host.call("get_member", { id: "m" }))).not.toContain(loansOf("m")[0]);
});

test("among several hosts, a call that no hook saw joins nobody's conversation", async () => {
  const flags = [...(await servingFlags()), "--flow-per-call", "1", ...hooked("find_shelf", { reader: "ann" })];
  const { url } = await listeningProxy([...flags, ...PLAIN_COMMAND]);
  await new HttpHost(url, STATELESS).call("find_shelf", { reader: "ann" });
  const { result } = await new HttpHost(url, STATELESS).call("get_book", { id: "bob-book-1" });
  expect(JSON.stringify(result).match(/\w+-book-\d/g)).toEqual(["bob-book-1"]);
});
