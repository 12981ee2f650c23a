// The proxy, the library and replay make the same lookups for the same conversation, under each host's budget.
import fc from "fast-check";
import { expect, test } from "vitest";
import { readSessions, wrapCallTool } from "../../src/apps/library/index.ts";
import { replaySetup } from "../../src/core/replay/setup.ts";
import { simulate } from "../../src/core/replay/simulate.ts";
import { callKey, callsOf, type Episode } from "../../src/core/sessions/episode.ts";
import { runs } from "../support/fuzz.ts";
import { scratch } from "../support/programs.ts";
import { FLOW, flowFile, playLibrary, TOOLS } from "./support/library.ts";
import { textResult } from "./support/peer.ts";
import { memoryRig } from "./support/rig.ts";

/** Each host's `clientInfo` name, and the same budget as the library takes it. */
const HOSTS = [
  ["claude-code", { maxChars: 30_000 }],
  ["codex-mcp-client", { maxBytes: 11_000 }],
  ["Visual Studio Code", { maxBytes: 8000 }],
  ["some other host", {}],
] as const;

/** Text whose size differs in characters, in bytes and as JSON, on either side of each budget. */
const padding = fc
  .tuple(fc.constantFrom("x", "é", "語", '"'), fc.oneof(fc.nat(200), fc.nat(4000), fc.nat(14_000)))
  .map(([letter, count]) => letter.repeat(count));
const loan = fc.record({ padding, bookPadding: padding, fails: fc.nat(9).map((n) => n === 0) });
const member = fc.record({
  padding,
  loans: fc.array(loan, { maxLength: 5 }),
  together: fc.boolean(),
  renews: fc.boolean(),
});
const conversation = fc.array(member, { minLength: 1, maxLength: 3 });

type Call = { tool: string; args: { id: string } };

/** A server's results by id, and the turns of an agent that is given nothing. */
function worldOf(members: any[], structured: boolean) {
  const results = new Map<string, object>();
  const turns: Call[][] = [];
  const add = (tool: string, id: string, data: object, isError = false): Call => {
    results.set(id, textResult(data, { isError, ...(structured && { structuredContent: data }) }));
    return { tool, args: { id } };
  };
  for (const [m, { padding, loans, together, renews }] of members.entries()) {
    const ids: string[] = loans.map((_: unknown, i: number) => `loan-${m}-${i}`);
    turns.push([add("get_member", `m${m}`, { loans: ids, padding })]);
    const reads = [
      ids.map((id, i) => add("get_loan", id, { book: `book-of-${id}`, padding: loans[i].padding }, loans[i].fails)),
      ids.map((id, i) => add("get_book", `book-of-${id}`, { padding: loans[i].bookPadding })),
    ];
    for (const calls of reads) turns.push(...(together ? [calls] : calls.map((call) => [call])));
    if (renews) turns.push([add("renew", `renewal-${m}`, {})]);
  }
  return { turns: turns.filter((calls) => calls.length > 0), resultOf: (id: string) => results.get(id) };
}
type World = ReturnType<typeof worldOf>;

/** Plays an agent that skips each call whose result it has been given since its last write. */
async function play({ turns }: World, ask: (call: Call) => Promise<string[]>, endTurn = () => {}) {
  const given = new Set<string>();
  for (const calls of turns) {
    if (calls[0].tool === "renew") given.clear();
    const answers = await Promise.all(calls.filter((call) => !given.has(callKey(call))).map(ask));
    for (const key of answers.flat()) given.add(key);
    endTurn();
  }
}

async function logged(folder: string): Promise<Episode> {
  for await (const episode of readSessions(folder)) return episode;
  throw new Error("nothing was logged");
}

async function throughProxy(
  world: World,
  client: string,
  flags: string[],
  meta: object = { threadId: "t" },
): Promise<Episode> {
  const logs = scratch();
  const rig = await memoryRig(["--record", logs, ...flags]);
  await playLibrary(rig, { client, answer: ({ params }) => world.resultOf(params?.arguments?.id) });
  await play(world, async ({ tool, args }) => {
    const block = (await rig.host.call(tool, args, meta)).result.content[1]?.text ?? "";
    return [...block.matchAll(/^(\w+ \{"id":"[\w-]+"\}):$/gm)].map(([, key]) => key);
  });
  await rig.close();
  return logged(logs);
}

async function throughLibrary(world: World, options: object): Promise<Episode> {
  const record = scratch();
  // Each answer comes in a task of its own, in the order of asking, as from the proxy's server.
  const callTool = (_: string, { id }: any) => new Promise((resolve) => setImmediate(resolve, world.resultOf(id)));
  const session = await wrapCallTool(callTool, { tools: TOOLS, record, deadlineMs: 60_000, ...options });
  await play(world, async ({ tool, args }) => {
    const { lookups } = await session.callTool(tool, args);
    return lookups.map(({ name, args }) => callKey({ tool: name, args: args as any }));
  });
  await session.close();
  return logged(record);
}

const outline = (lookups: { key: string; delivered: boolean }[]) =>
  lookups.map(({ key, delivered }) => `${key}${delivered ? "" : " (left out)"}`).sort();

function madeIn(episode: Episode): string[] {
  const lookups = callsOf(episode).flatMap((call) => call.lookups ?? []);
  return outline(lookups.map((lookup) => ({ key: callKey(lookup), delivered: lookup.delivered })));
}

/** What replay makes of a session that was only recorded. It is told the turns, which a log this quick cannot show. */
function replayed(world: World, episode: Episode): string[] {
  const recorded = callsOf(episode);
  const steps = world.turns.map(({ length }) => ({ kind: "calls" as const, calls: recorded.splice(0, length) }));
  const { recordings, options } = replaySetup(FLOW, [{ ...episode, steps }], { tools: episode.tools });
  const { lookups } = simulate(recordings[0], FLOW, options);
  return outline(lookups.map(({ offer, delivered }) => ({ key: offer.key, delivered })));
}

const RUNS = runs(12);
const serving = () => ["--flow", flowFile(), "--flow-deadline", "60000"];

test.each(HOSTS)("under %s, the proxy, the library and replay make the same lookups", async (client, budget) => {
  const seen = new Set<string>();
  const property = fc.asyncProperty(conversation, async (members) => {
    const world = worldOf(members, false);
    const byProxy = madeIn(await throughProxy(world, client, serving()));
    expect(madeIn(await throughLibrary(world, { flow: FLOW, ...budget }))).toEqual(byProxy);
    expect(replayed(world, await throughProxy(world, client, []))).toEqual(byProxy);
    expect(replayed(world, await throughLibrary(world, budget))).toEqual(byProxy);
    for (const lookup of byProxy) seen.add(lookup.endsWith("(left out)") ? "left out" : "delivered");
  });
  await fc.assert(property, RUNS);
  expect([...seen].sort()).toEqual(["delivered", "left out"]);
});

test.each(HOSTS)(
  "under %s, replay counts structured content as the proxy and the library do",
  async (client, budget) => {
    const property = fc.asyncProperty(conversation, async (members) => {
      const world = worldOf(members, true);
      expect(replayed(world, await throughProxy(world, client, []))).toEqual(
        madeIn(await throughProxy(world, client, serving())),
      );
      expect(replayed(world, await throughLibrary(world, budget))).toEqual(
        madeIn(await throughLibrary(world, { flow: FLOW, ...budget })),
      );
    });
    await fc.assert(property, RUNS);
  },
);

test("where nothing names the conversation, replay makes the lookups that the proxy does", async () => {
  const property = fc.asyncProperty(conversation, async (members) => {
    const world = worldOf(members, false);
    const unnamed = (flags: string[]) => throughProxy(world, "codex-mcp-client", flags, {});
    expect(replayed(world, await unnamed([]))).toEqual(madeIn(await unnamed(serving())));
  });
  await fc.assert(property, { ...RUNS, endOnFailure: true });
});

test("the hosts' budgets differ, in replay too", async () => {
  const loans = [2000, 1300, 4000].map((size) => ({ padding: "語".repeat(size), bookPadding: "", fails: false }));
  const world = worldOf([{ padding: "", loans, together: true }], false);
  const firstLoans = async (client: string) =>
    replayed(world, await throughProxy(world, client, [])).filter((key) => /^get_loan.*\}$/.test(key)).length;
  expect(await Promise.all(HOSTS.map(([client]) => firstLoans(client)))).toEqual([3, 2, 1, 3]);
});
