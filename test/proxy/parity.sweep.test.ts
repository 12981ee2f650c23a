// The proxy, the library and replay make the same lookups for the same conversation, under each host's budget.
import fc from "fast-check";
import { expect, test } from "vitest";
import { readSessions, wrapCallTool } from "../../src/apps/library/index.ts";
import { replaySetup } from "../../src/core/replay/setup.ts";
import { simulate } from "../../src/core/replay/simulate.ts";
import { callKey, callsOf, type Episode, lookupsIn } from "../../src/core/sessions/episode.ts";
import { runs } from "../support/fuzz.ts";
import { scratch } from "../support/programs.ts";
import { FLOW, flowFile, playLibrary, TOOLS } from "./support/library.ts";
import { greeting, PROMPT_FLOW, promptFlowFile } from "./support/messages.ts";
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
function worldOf(members: any[], structured: boolean, speaks = false) {
  const results = new Map<string, object>();
  const turns: Call[][] = [];
  /** What the user says before a turn. */
  const messages = new Map<Call[], string>();
  const add = (tool: string, id: string, data: object, isError = false): Call => {
    results.set(id, textResult(data, { isError, ...(structured && { structuredContent: data }) }));
    return { tool, args: { id } };
  };
  for (const [m, { padding, loans, together, renews }] of members.entries()) {
    const ids: string[] = loans.map((_: unknown, i: number) => `loan-${m}-${i}`);
    turns.push([add("get_member", `m${m}`, { loans: ids, padding })]);
    if (speaks) messages.set(turns.at(-1) ?? [], greeting(`m${m}`));
    const reads = [
      ids.map((id, i) => add("get_loan", id, { book: `book-of-${id}`, padding: loans[i].padding }, loans[i].fails)),
      ids.map((id, i) => add("get_book", `book-of-${id}`, { padding: loans[i].bookPadding })),
    ];
    for (const calls of reads) turns.push(...(together ? [calls] : calls.map((call) => [call])));
    if (renews) turns.push([add("renew", `renewal-${m}`, {})]);
  }
  return { turns: turns.filter((calls) => calls.length > 0), messages, resultOf: (id: string) => results.get(id) };
}
type World = ReturnType<typeof worldOf>;

/** Plays an agent that skips each call whose result it has been given since its last write. */
async function play({ turns, messages }: World, ask: (asked: Call | string) => Promise<string[]>) {
  const given = new Set<string>();
  for (const calls of turns) {
    const message = messages.get(calls);
    for (const key of message ? await ask(message) : []) given.add(key);
    if (calls[0].tool === "renew") given.clear();
    const answers = await Promise.all(calls.filter((call) => !given.has(callKey(call))).map(ask));
    for (const key of answers.flat()) given.add(key);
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
  await play(world, async (asked) => {
    const block =
      (typeof asked === "string"
        ? (await rig.host.request("stretto/prompt", { text: asked, _meta: meta })).result.content[0]?.text
        : (await rig.host.call(asked.tool, asked.args, meta)).result.content[1]?.text) ?? "";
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
  await play(world, async (asked) => {
    const { lookups } = await (typeof asked === "string"
      ? session.prompt(asked)
      : session.callTool(asked.tool, asked.args));
    return lookups.map(({ name, args }) => callKey({ tool: name, args: args as any }));
  });
  await session.close();
  return logged(record);
}

const outline = (lookups: { key: string; delivered: boolean }[]) =>
  lookups.map(({ key, delivered }) => `${key}${delivered ? "" : " (left out)"}`).sort();

function madeIn(episode: Episode): string[] {
  const lookups = episode.steps.flatMap(lookupsIn);
  return outline(lookups.map((lookup) => ({ key: callKey(lookup), delivered: lookup.delivered })));
}

/** What replay makes of a session that was only recorded. It is told the turns, which a log this quick cannot show. */
function replayed(world: World, episode: Episode, flow = FLOW): string[] {
  const said = episode.steps.filter(({ kind }) => kind === "user");
  const recorded = callsOf(episode);
  const steps = world.turns.flatMap((turn) => [
    ...said.splice(0, Number(world.messages.has(turn))),
    { kind: "calls" as const, calls: recorded.splice(0, turn.length) },
  ]);
  const { recordings, options } = replaySetup(flow, [{ ...episode, steps }], { tools: episode.tools });
  const { lookups } = simulate(recordings[0], flow, options);
  return outline(lookups.map(({ offer, delivered }) => ({ key: offer.key, delivered })));
}

const RUNS = runs(12);
const serving = (flow = flowFile()) => ["--flow", flow, "--flow-deadline", "60000"];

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

test.each(HOSTS)("under %s, all three make the same lookups on messages too", async (client, budget) => {
  let onMessages = 0;
  const property = fc.asyncProperty(conversation, async (members) => {
    const world = worldOf(members, false, true);
    const served = await throughProxy(world, client, serving(promptFlowFile()));
    expect(replayed(world, await throughProxy(world, client, []), PROMPT_FLOW)).toEqual(madeIn(served));
    const byLibrary = madeIn(await throughLibrary(world, { flow: PROMPT_FLOW, ...budget }));
    expect(replayed(world, await throughLibrary(world, budget), PROMPT_FLOW)).toEqual(byLibrary);
    // The library has one size for results and messages, as these hosts do.
    if (client === "Visual Studio Code" || client === "some other host") expect(byLibrary).toEqual(madeIn(served));
    onMessages += served.steps.filter((step) => step.kind === "user" && step.lookups).length;
  });
  await fc.assert(property, { ...RUNS, endOnFailure: true });
  expect(onMessages).toBeGreaterThan(0);
});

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
