// Many people through one proxy, in every mix of names, credentials and transports. Nothing of one may reach another.
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { callsOf } from "../../src/core/sessions/episode.ts";
import { importSessions } from "../../src/storage/importers/sessions.ts";
import { successOf } from "../support/calls.ts";
import { runs } from "../support/fuzz.ts";
import { scratch } from "../support/programs.ts";
import { listeningProxy } from "../transports/harness.ts";
import { type Host, HttpHost, STATEFUL, STATELESS, StdioHost } from "../transports/hosts.ts";
import { servingFlags } from "../transports/library-flow.ts";
import { startUpstream } from "../transports/upstream-server.ts";

const TRANSPORTS = ["stdio", "stateless stdio", "own session", "shared session", "stateless HTTP"] as const;
const KEYS = ["threadId", "vscode.conversationId", "sessionId", "x-codex-turn-metadata"];

/** Few values, so that people often share some of what names them. */
const person = fc.record({
  transport: fc.constantFrom(...TRANSPORTS),
  credential: fc.constantFrom(undefined, "token-one", "token-two"),
  names: fc.dictionary(fc.constantFrom(...KEYS), fc.constantFrom("a", "b", "a~2"), { maxKeys: 3 }),
});
type Person = typeof person extends fc.Arbitrary<infer Value> ? Value : never;

/** Two who send the same names and credential down one connection are one conversation, by their own word. */
const identityOf = ({ transport, credential, names }: Person) =>
  Object.keys(names).length === 0 || transport === "own session"
    ? Math.random()
    : JSON.stringify([transport.includes("stdio") || [transport, credential], KEYS.map((key) => names[key])]);

const peopleIn = (text: string) => [...new Set(text.match(/person\d+x\d+/g))];

test("no value of one caller reaches another, in a result or in a logged conversation", async () => {
  const logs = scratch();
  // One lookup a result leaves the other book on offer, for a later call of the same conversation.
  const flags = [...(await servingFlags()), "--flow-per-call", "1", "--flow-per-session", "9999", "--record", logs];
  flags.push("--upstream", (await startUpstream()).url);
  const listener = await listeningProxy(flags);
  const stdio = await new StdioHost(flags).open();
  const statelessStdio = new StdioHost(flags, STATELESS);
  const shared = new Map<string, Promise<Host>>();
  const hostOf = ({ transport, credential }: Person) => {
    if (transport.includes("stdio")) return transport === "stdio" ? stdio : statelessStdio;
    const revision = transport === "stateless HTTP" ? STATELESS : STATEFUL;
    const open = () =>
      new HttpHost(listener.url, revision, credential ? { authorization: `Bearer ${credential}` } : {}).open();
    if (transport !== "shared session") return open();
    if (!shared.has(String(credential))) shared.set(String(credential), open());
    return shared.get(String(credential)) as Promise<Host>;
  };

  const named = new Set<string>();
  const carried = { shelves: 0, books: 0 };
  let run = 0;
  const people = fc.uniqueArray(person, { minLength: 6, maxLength: 12, selector: identityOf });
  const order = fc.array(fc.tuple(fc.nat(), fc.boolean()), { minLength: 20, maxLength: 40, size: "max" });
  const property = fc.asyncProperty(people, order, async (people, order) => {
    run++;
    const callers = await Promise.all(
      people.map(async (person, n) => {
        const meta = Object.entries(person.names).map(([key, value]) => [
          key,
          key.startsWith("x-") ? { session_id: `${run}${value}` } : `${run}${value}`,
        ]);
        const reader = `person${run}x${n}`;
        if (meta.length > 0) named.add(reader);
        return { host: await hostOf(person), reader, meta: Object.fromEntries(meta), calls: 0 };
      }),
    );
    const open = [];
    for (const [pick, waits] of order) {
      const caller = callers[pick % callers.length];
      const { host, reader, meta } = caller;
      const kind = caller.calls++ % 2 === 0 ? "shelves" : "books";
      const answer =
        kind === "shelves"
          ? host.call("find_shelf", { reader: `${reader}-${caller.calls}` }, meta)
          : host.call("get_book", { id: `${reader}-loose-${caller.calls}` }, meta);
      const checked = answer.then(successOf).then((result) => {
        expect(peopleIn(JSON.stringify(result))).toEqual([reader]);
        carried[kind] += result.content.length - 1;
      });
      open.push(checked);
      if (waits) await Promise.all(open);
    }
    await Promise.all(open);
  });
  await fc.assert(property, { ...runs(25), endOnFailure: true });
  // Offers were left open and were taken up later, so a leak had its chance.
  expect(Math.min(carried.shelves, carried.books)).toBeGreaterThan(20);

  await Promise.all([listener.stop(), stdio.proxy.stop(), statelessStdio.proxy.stop()]);
  const logged = new Set<string>();
  for await (const { episode } of importSessions([logs], {})) {
    const inEpisode = peopleIn(JSON.stringify(callsOf(episode).map(({ args }) => args)));
    if (inEpisode.some((reader) => named.has(reader))) expect(inEpisode).toHaveLength(1);
    for (const reader of inEpisode) logged.add(reader);
  }
  expect(logged.size).toBeGreaterThan(100);
});

/** What each conversation in the logs heard, by the reader of its calls. */
async function heardIn(logs: string): Promise<Record<string, string[]>> {
  const heard: Record<string, string[]> = {};
  for await (const { episode } of importSessions([logs], {})) {
    heard[String(callsOf(episode)[0]?.args.reader)] = episode.steps.flatMap((step) =>
      step.kind === "user" ? step.text : [],
    );
  }
  return heard;
}

const say = (file: string, content: string) =>
  writeFileSync(file, `${JSON.stringify({ role: "user", content })}\n`, { flag: "a" });

test.each([
  ["under another key", "{session}.jsonl", { sessionId: "t" }],
  ["beside another name", "{session}.jsonl", { threadId: "t", sessionId: "s" }],
  ["through a fixed path", "t.jsonl", { threadId: "other" }],
])("once a second conversation comes to a context file %s, neither reads it", async (_, template, bob) => {
  const [logs, folder] = [scratch(), scratch()];
  const flags = ["--record", logs, "--context", join(folder, template), "--upstream", (await startUpstream()).url];
  const host = await new StdioHost(flags).open();
  say(join(folder, "t.jsonl"), "Ann's words");
  await host.call("find_shelf", { reader: "ann" }, { threadId: "t" });
  say(join(folder, "t.jsonl"), "either's words");
  await host.call("find_shelf", { reader: "bob" }, bob);
  await host.call("find_shelf", { reader: "ann" }, { threadId: "t" });
  await host.proxy.stop();
  expect(await heardIn(logs)).toEqual({ ann: ["Ann's words"], bob: [] });
  expect(host.proxy.stderr()).toContain("two conversations share the context file");
});

test.each([
  ["{session}.jsonl", { ann: ["to t"], bob: [] }],
  ["{caller}-{session}.jsonl", { ann: ["to ann"], bob: ["to bob"] }],
  ["t.jsonl", { ann: [], bob: [] }],
])("under --listen with --context %s, two credentials with one name hear %j", async (template, expected) => {
  const [logs, folder] = [scratch(), scratch()];
  const flags = ["--record", logs, "--context", join(folder, template), "--upstream", (await startUpstream()).url];
  const proxy = await listeningProxy(flags);
  say(join(folder, "t.jsonl"), "to t");
  for (const reader of ["ann", "bob"]) {
    const authorization = `Bearer ${reader}`;
    say(join(folder, `${createHash("sha256").update(authorization).digest("hex")}-t.jsonl`), `to ${reader}`);
    await new HttpHost(proxy.url, STATELESS, { authorization }).call("find_shelf", { reader }, { threadId: "t" });
  }
  await proxy.stop();
  expect(await heardIn(logs)).toEqual(expected);
});

test("on stdio, a fixed context file names the conversation, so a later call takes up its open offers", async () => {
  const flags = [...(await servingFlags()), "--flow-per-call", "1", "--upstream", (await startUpstream()).url];
  const leftOver = async (more: string[]) => {
    const host = await new StdioHost([...flags, ...more]).open();
    await host.call("find_shelf", { reader: "ann" });
    return JSON.stringify(successOf(await host.call("get_book", { id: "loose" }))).includes("About ann");
  };
  expect([await leftOver(["--context", join(scratch(), "chat.jsonl")]), await leftOver([])]).toEqual([true, false]);
});
