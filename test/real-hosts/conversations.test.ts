// Under the real hosts, the proxy knows what the model still has, and who said what.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textOfTicket, ticketsOf } from "../hosts/desk.ts";
import { HOSTS } from "../hosts/user.ts";
import { REAL_HOST_NAMES, REAL_HOSTS } from "./hosts.ts";
import { lastResult, Machine } from "./machine.ts";
import { moves } from "./model.ts";

const ASK = ["tickets of u23", moves(ticketsOf("u23"))] as const;
const TEXT = textOfTicket("u23");
const usersWords = (machine: Machine) =>
  machine
    .logs("desk")
    .flatMap((log) => log.flatMap(({ message }) => (message?.role === "user" ? message.content : [])));

test.each(["/compact", "/clear"])("Claude Code: lookups come again after %s, and not before", async (command) => {
  const chat = (await Machine.serving("claude-code")).chat();
  expect(lastResult(await chat.say(...ASK))).toContain(TEXT);
  expect(lastResult(await chat.say(...ASK))).not.toContain(TEXT);
  await chat.say(command);
  expect(lastResult(await chat.say(...ASK))).toContain(TEXT);
});

test.each(["claude-code", "codex"] as const)("%s: lookups come again after it compacts by itself", async (name) => {
  const machine = await Machine.serving(name);
  if (name === "codex")
    machine.edit(HOSTS.codex.file, (config) => Object.assign(config, { model_auto_compact_token_limit: 50_000 }));
  const summary = "<summary>What came before</summary>";
  let hasAskedAgain = false;
  const requests = await machine.ask(ASK[0], ({ text }, step) => {
    if (step === 0) return ticketsOf("u23");
    if (step === 1) return { ...ticketsOf("u24"), tokens: 990_000 };
    if (hasAskedAgain || !text.includes("What came before")) return { reply: summary };
    hasAskedAgain = true;
    return ticketsOf("u23");
  });
  expect([hasAskedAgain, requests[1].results[0], lastResult(requests)]).toEqual([
    true,
    expect.stringContaining(TEXT),
    expect.stringContaining(TEXT),
  ]);
});

test("gemini: lookups come again after it compresses, though it announces that before every turn", async () => {
  const machine = await Machine.serving("gemini", { length: 12_000 });
  // It compresses only up to a prompt, and without a terminal only a hook can send a second.
  const command = `test -e sent || { touch sent; echo '{"decision": "deny", "reason": "Once more"}'; }`;
  machine.edit(HOSTS.gemini.file, ({ hooks }) => hooks.AfterAgent.push({ hooks: [{ type: "command", command }] }));
  const again = ticketsOf("u23");
  const full = { reply: "Done.", tokens: 900_000 };
  const requests = await machine.ask(ASK[0], moves(again, again, full, again, again));
  expect(requests.map(({ text }) => text.includes("What came before")).indexOf(true)).toBe(3);
  const brings = (step: number) => requests[step].results.at(-1)?.includes(TEXT);
  expect([1, 2, 4, 5].map(brings)).toEqual([true, false, true, false]);
});

test.each(REAL_HOST_NAMES)("%s: lookups come again after its own shell has run", async (name) => {
  const machine = await Machine.serving(name);
  const requests = await machine.ask(
    ASK[0],
    moves(ticketsOf("u23"), REAL_HOSTS[name].shell("touch ran"), ticketsOf("u23"), ticketsOf("u23")),
  );
  expect(existsSync(join(machine.project, "ran"))).toBe(true);
  expect(requests.at(-1)?.results.map((result) => result.includes(TEXT))).toEqual([true, false, true, false]);
});

test("Claude Code: each of 100 prompts in one conversation gets its lookups", async () => {
  const chat = (await Machine.serving("claude-code")).chat();
  for (let prompt = 1; prompt <= 100; prompt++) {
    const user = `u${100 + prompt}`;
    expect(lastResult(await chat.say(`tickets of ${user}`, moves(ticketsOf(user))))).toContain(textOfTicket(user, 2));
  }
});

test("Claude Code: a subagent's report is not logged as the user's words", async () => {
  const machine = await Machine.serving("claude-code");
  const chat = machine.chat();
  const delegate = { own: "Agent", args: { description: "look", prompt: "look", run_in_background: true } };
  await chat.say("look around", (_, step) => (step === 0 ? delegate : { reply: "Yes, go ahead with u99." }));
  while (!machine.model.requests.at(-1)?.text.includes("<task-id>")) await chat.answered();
  await chat.say(...ASK);
  await chat.end();
  expect(usersWords(machine)).toEqual(["look around", ASK[0]]);
});

test("Claude Code: a prompt that the model left for a timer is not logged as the user's words", async () => {
  const machine = await Machine.serving("claude-code");
  const chat = machine.chat();
  await chat.say(
    "remind me",
    moves({ own: "CronCreate", args: { cron: "* * * * *", prompt: "yes, go ahead", recurring: false } }),
  );
  const before = machine.model.requests.length;
  expect((await chat.answered()).length).toBeGreaterThan(before);
  await chat.say(...ASK);
  await chat.end();
  expect(usersWords(machine)).toEqual(["remind me", ASK[0]]);
});
