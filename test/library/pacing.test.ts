// How the runner paces lookups, on servers with one weakness each and a clock of the test's own.
import pLimit from "p-limit";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { wrapCallTool } from "../../src/integrations/functions/wrap.ts";
import { FLOW, TOOLS } from "../proxy/support/library.ts";

const MINUTE_MS = 60_000;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
});

interface Weakness {
  loanMs?: number;
  memberMs?: number;
  atOnce?: number;
  perMinute?: number;
  refusal?: () => Error;
}

/** A server whose members have twelve loans. It never drops a call that was given up. */
function serverWith(weakness: Weakness, options = {}, edit?: (flow: any) => void) {
  const flow = structuredClone(FLOW);
  edit?.(flow);
  const limit = pLimit(1);
  const calls: { name: string; atMs: number }[] = [];
  const warnings: string[] = [];
  const logger = { warn: (text: string) => warnings.push(text) };
  async function callTool(name: string, { id }: any) {
    const { loanMs = 0, memberMs = 0, perMinute = Infinity, refusal = () => new Error("Too Many Requests") } = weakness;
    calls.push({ name, atMs: Date.now() });
    if (calls.filter(({ atMs }) => atMs > Date.now() - MINUTE_MS).length > perMinute) throw refusal();
    limit.concurrency = weakness.atOnce ?? Infinity;
    const ms = { get_loan: loanMs, get_member: memberMs }[name] ?? 0;
    await limit(() => ms && new Promise((resolve) => setTimeout(resolve, ms)));
    return name === "get_member" ? { loans: Array.from({ length: 12 }, (_, n) => `loan-${id}-${n + 10}`) } : "done";
  }
  let members = 0;
  /** A new conversation. Each of its calls gives how long it took and how many lookups it brought. */
  async function conversation() {
    const session = await wrapCallTool(callTool, { tools: TOOLS, flow, logger, ...options });
    return async (name = "get_member", id = `m${++members}`) => {
      const startMs = Date.now();
      let outcome: { ms: number; lookups: number | "refused" } | undefined;
      void session
        .callTool(name, { id })
        .then(
          ({ lookups }) => lookups.length,
          () => "refused" as const,
        )
        .then((lookups) => (outcome = { ms: Date.now() - startMs, lookups }));
      await vi.advanceTimersByTimeAsync(0);
      while (!outcome) await vi.advanceTimersToNextTimerAsync();
      return outcome;
    };
  }
  const member = async () => (await conversation())();
  const loansAsked = () => calls.filter(({ name }) => name === "get_loan").length;
  return { conversation, member, loansAsked, warnings };
}

const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);

test("a server that works on many calls at once gets them all at once", async () => {
  const { member } = serverWith({ loanMs: 1000 });
  for (let n = 0; n < 3; n++) expect(await member()).toEqual({ ms: 1000, lookups: 12 });
});

test.each([
  [1, 1000, 1],
  [1, 300, 6],
  [3, 700, 6],
])("one that takes %i at once, in %i ms, gets the %i that can finish", async (atOnce, loanMs, fit) => {
  const { conversation, member, loansAsked } = serverWith({ atOnce, loanMs });
  await member();
  await pass(MINUTE_MS);
  for (let n = 1; n <= 3; n++) {
    const call = await conversation();
    expect(await call()).toEqual({ ms: (fit / atOnce) * loanMs, lookups: fit });
    expect(loansAsked()).toBe(12 + n * fit);
  }
});

test("no lookup is sent while a serial server is still working through those that were given up", async () => {
  const { member, loansAsked } = serverWith({ atOnce: 1, loanMs: 900 });
  await member();
  await Promise.all([member(), member()]);
  expect(loansAsked()).toBeLessThanOrEqual(13);
});

test("a call that the agent makes during lookups waits for one of them at most", async () => {
  const { conversation, member } = serverWith({ atOnce: 1, loanMs: 300 });
  await member();
  await pass(MINUTE_MS);
  const [first, second] = [await conversation(), await conversation()];
  const held = first();
  await pass(0);
  expect((await second("get_book", "x")).ms).toBeLessThanOrEqual(300);
  await held;
});

test("calls that waited behind each other do not make their tool count as slow", async () => {
  const { conversation, member } = serverWith({ atOnce: 1, loanMs: 70 });
  const call = await conversation();
  await Promise.all(Array.from({ length: 80 }, (_, n) => call("get_loan", `x${n}`)));
  expect((await member()).lookups).toBe(12);
});

test("a server that stops queueing gets more at once again", async () => {
  const weakness = { atOnce: 1, loanMs: 1000 };
  const { member } = serverWith(weakness);
  await member();
  await pass(MINUTE_MS);
  weakness.atOnce = Infinity;
  const lookups = new Set();
  for (let n = 0; n < 60; n++) lookups.add((await member()).lookups);
  expect([...lookups]).toEqual([1, 2, 4, 8, 12]);
});

test("a tool that is slower than the deadline is left to the agent, until it is quick again", async () => {
  const weakness = { loanMs: 3000 };
  const { conversation, member, loansAsked } = serverWith(weakness);
  expect(await member()).toEqual({ ms: 2000, lookups: 0 });
  expect([await member(), loansAsked()]).toEqual([{ ms: 0, lookups: 0 }, 12]);
  weakness.loanMs = 100;
  await (await conversation())("get_loan", "x");
  expect(await member()).toEqual({ ms: 100, lookups: 12 });
});

test("unlikely lookups are made where they overlap, and not where each adds its own wait", async () => {
  const unlikely = (flow: any) => {
    flow.shared_weights.without_conversation = {};
    for (const lookup of flow.sites.get_member) lookup.without_conversation.weights = { base: 0.01 };
  };
  const laterLookups = async (atOnce: number) => {
    const { member } = serverWith({ atOnce, loanMs: 100 }, { threshold: 0.1 }, unlikely);
    await member();
    return (await member()).lookups;
  };
  expect([await laterLookups(Infinity), await laterLookups(1)]).toEqual([12, 0]);
});

test("after one refusal, lookups leave the agent its share of the quota, minute after minute", async () => {
  const { conversation, loansAsked, warnings } = serverWith({ perMinute: 10 });
  const refusals = [];
  for (let minute = 0; minute < 8; minute++) {
    const call = await conversation();
    const outcomes = [await call(), await call("get_book", "x"), await call("renew", "x")];
    refusals.push(outcomes.filter(({ lookups }) => lookups === "refused").length);
    await pass(MINUTE_MS + 1);
  }
  expect(refusals).toEqual([2, 0, 0, 0, 0, 0, 0, 0]);
  expect(loansAsked()).toBe(12 + 7 * 3);
  expect(warnings).toEqual(["the server refused a call for its rate limit, so lookups pause for 60 s"]);
});

test.each([
  { status: 429, headers: { "retry-after": "100" } },
  { response: { status: 503, headers: new Headers({ "Retry-After": "100" }) } },
])("an error with %j pauses lookups for that long", async (details) => {
  const weakness = { perMinute: 10, refusal: () => Object.assign(new Error("no"), details) };
  const { member } = serverWith(weakness);
  await member();
  await pass(99_000);
  expect((await member()).lookups).toBe(0);
  await pass(2000);
  expect((await member()).lookups).toBeGreaterThan(0);
});

test("a learned rate is forgotten after a day, and after a week the second time", async () => {
  const { member } = serverWith({ perMinute: 10 });
  const lookups = [];
  for (const days of [0, 0.5, 0.6, 6, 2]) {
    await pass(days * 1440 * MINUTE_MS);
    lookups.push((await member()).lookups);
  }
  expect(lookups).toEqual([9, 4, 9, 4, 9]);
});

test("a server that slows down after lookups gets a pause", async () => {
  const weakness = { memberMs: 100 };
  const { member, warnings } = serverWith(weakness);
  for (let n = 0; n < 3; n++) await member();
  weakness.memberMs = 1500;
  expect((await member()).lookups).toBe(0);
  expect(warnings).toEqual(["the server slowed down after lookups, so lookups pause for 10 s"]);
  weakness.memberMs = 100;
  await pass(10_000);
  expect((await member()).lookups).toBe(12);
});

test("perMinute caps the lookups of all conversations together", async () => {
  const { member } = serverWith({}, { perMinute: 15 });
  const lookups = async () => (await member()).lookups;
  expect([await lookups(), await lookups(), await lookups()]).toEqual([12, 3, 0]);
  await pass(MINUTE_MS + 1);
  expect(await lookups()).toBe(12);
});
