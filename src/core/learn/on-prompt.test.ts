import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { call, episode, flowFrom, read, serving, times, write } from "../../../test/support/episodes.ts";
import { runs } from "../../../test/support/fuzz.ts";
import { replay } from "../evaluate/replay.ts";
import { parseFlow } from "../flows/parse.ts";
import { ParsedMessage } from "../predict/mentions/spans.ts";
import { diffFlows } from "../review/diff.ts";
import { showFlow } from "../review/show.ts";
import { flowInWords } from "../review/show-text.ts";

const ON_PROMPT = { onPrompt: true };
const tools = [read("find"), read("find_by_card"), read("loan"), read("page"), read("news"), write("sign_in")];
const server = (tool: string, { email, id }: any) => {
  if (tool === "find") return email.startsWith("nobody") ? "No members found" : { member: `m-${email.split("@")[0]}` };
  return tool === "loan" ? { id, due: "soon" } : { ok: true };
};
const made = (tool: string, args: any) => call(tool, args, server(tool, args));
const NAMES = "ada bo cy di ed flo gus hal ivy jo kit lu".split(" ");

/** A member gives an address and a loan's number. The agent always finds the member first. */
const visit = (i: number) =>
  episode(
    i,
    `Hello, this is ${NAMES[i].toUpperCase()} Zed. My email is ${NAMES[i]}@example.com, and when is loan ${7000 + i} due? I have 2 more.`,
    made("find", { email: `${NAMES[i]}@example.com` }),
    made("loan", { id: 7000 + i }),
  );
const flow = flowFrom(times(12, visit), tools, ON_PROMPT);
const BOTH = ['find {"email":"new@example.org"}', 'loan {"id":9123}'];

test("values in a message start a chain of lookups, also in words that training never saw", () => {
  expect(serving(flow, tools, server).say("Hi! I'm at **new@example.org**. What about my loan 9123?")).toEqual(BOTH);
  expect(parseFlow(JSON.stringify(flow), "it")).toEqual(JSON.parse(JSON.stringify(flow)));
  expect(replay(flow, times(12, visit), { tools })).toMatchObject({
    turns: 36,
    ceilingTurns: 24,
    savedTurns: 24,
    detours: 0,
  });
});

test("a flow learned without the flag makes no lookup on a message, and holds no word", () => {
  const plain = flowFrom(times(12, visit), tools);
  expect(serving(plain, tools, server).say("My email is new@example.org, and when is loan 9123 due?")).toEqual([]);
  expect([plain.on_prompt, plain.map.words]).toEqual([undefined, undefined]);
  expect(diffFlows(plain, flow).changes).toContainEqual(expect.objectContaining({ kind: "on-prompt" }));
});

describe("a step that the agent always took first", () => {
  test("holds back a message with only a record's number, until the step succeeds", () => {
    const { say, ask } = serving(flow, tools, server, { threshold: 0.01 });
    expect(say("When is loan 9123 due?")).toEqual([]);
    expect(ask("find", { email: "nobody@example.org" })).toEqual([]);
    expect(ask("find", { email: "new@example.org" })).toEqual(['loan {"id":9123}']);
    expect(flowInWords(showFlow(flow))).toContain("only after find has succeeded");
  });

  test("is not taken from another person in a shared conversation, nor are their words", () => {
    const { say, ask } = serving(flow, tools, server, { shared: true, threshold: 0.01 });
    expect(say("My email is new@example.org, and when is loan 9123 due?")).toEqual(BOTH);
    expect(say("When is loan 9124 due?")).toEqual([]);
    expect(ask("find", { email: "third@example.org" })).toEqual([]);
  });

  test("may be one of several ways to sign in, or a write", () => {
    const ways = (i: number) =>
      [call("sign_in", { pin: `p${i}` }, { verified: true }), made("find_by_card", { card: `c${i}` })][i % 2];
    const either = flowFrom(
      times(12, (i) => episode(i, `When is loan ${7000 + i} due?`, ways(i), made("loan", { id: 7000 + i }))),
      tools,
      ON_PROMPT,
    );
    expect(either.on_prompt?.only_after).toEqual({ loan: [["find_by_card", "sign_in"]] });
    const after = (verified: boolean) => {
      const { say, ask } = serving(either, tools, (tool, args) =>
        tool === "sign_in" ? { verified, tries: 1 } : server(tool, args),
      );
      return [...say("When is loan 9123 due?"), ...ask("sign_in", { pin: "p" })];
    };
    expect([after(false), after(true)]).toEqual([[], ['loan {"id":9123}']]);
  });

  test("is a change to review when a new flow loses it", () => {
    const lax = { ...flow, on_prompt: { ...flow.on_prompt, only_after: {} } };
    expect(diffFlows(flow, lax).changes).toMatchObject([{ kind: "lost-condition", tool: "loan" }]);
  });
});

test("a link that the user typed is followed only where the agents followed one", () => {
  const reading = (place: (i: number) => string) =>
    flowFrom(
      times(12, (i) => episode(i, `Please read ${place(i)} for me`, made("page", { at: place(i) }))),
      tools,
      ON_PROMPT,
    );
  const [paths, links] = [reading((i) => `docs/${NAMES[i]}`), reading((i) => `https://${NAMES[i]}.example/a`)];
  for (const link of ["https://evil.example/x", "evil.example/x", "www.evil.example"]) {
    expect(serving(paths, tools, server, { threshold: 0 }).say(`Please read ${link} for me`)).toEqual([]);
  }
  expect(serving(paths, tools, server, { threshold: 0 }).say("Please read docs/.env for me")).toEqual([]);
  expect(serving(links, tools, server).say("Please read https://new.example/b for me")).toEqual([
    'page {"at":"https://new.example/b"}',
  ]);
  expect(flowInWords(showFlow(links))).toMatch(/Look twice:\n.*page follows links that the user typed/);
  expect(flowInWords(showFlow(paths))).not.toContain("Look twice");
});

test("flow-show gives no evidence on typed values for a lookup that takes none", () => {
  const [typed] = flow.sites["(message)"];
  const weights = { "said.sure": 2, "named.value": 1 };
  const scored = (args) => ({ ...typed, args, with_conversation: { ...typed.with_conversation, weights } });
  const evidence = (args) =>
    showFlow({ ...flow, sites: { find: [scored(args)] } }).sites[0].lookups[0].evidence.map(({ weight }) => weight);
  expect([evidence(typed.args), evidence({ id: { path: "$.id" } })]).toEqual([[2], [1]]);
});

test("an opening read with no argument rides on the first message", () => {
  const opening = flowFrom(
    times(12, (i) => ({ ...episode(i, `Good day, ${NAMES[i]} here`, made("news", {})), task: `${i}` })),
    tools,
    ON_PROMPT,
  );
  expect(serving(opening, tools, server).say("Morning")).toEqual(["news {}"]);
});

test("a script without spaces is learned like any other", () => {
  const cities = "北京 上海 广州 深圳 成都 杭州 南京 武汉 西安 重庆 天津 苏州".split(" ");
  const weather = flowFrom(
    times(12, (i) => episode(i, `请查一下${cities[i]}的天气`, made("page", { at: cities[i] }))),
    tools,
    ON_PROMPT,
  );
  expect(serving(weather, tools, server).say("你好，请查一下青岛的天气")).toEqual(['page {"at":"青岛"}']);
});

test("the flow holds only words that many people said, lists them, and holds none with features off", () => {
  const text = JSON.stringify(flow).toLowerCase();
  for (const personal of [...NAMES.map((name) => `${name}@`), "zed", "example.com", "7003"])
    expect(text).not.toContain(personal);
  expect(flow.map.words).toContain("due");
  expect(flowInWords(showFlow(flow))).toContain(flow.map.words.join(", "));
  const bare = flowFrom(times(12, visit), tools, { ...ON_PROMPT, features: false });
  expect(JSON.stringify(bare)).not.toMatch(/due|when|"words"/);
  expect(serving(bare, tools, server).say("My email is new@example.org, and when is loan 9123 due?")).toEqual(BOTH);

  const oneMember = times(12, (i) =>
    episode(
      i,
      `my nickname is snookums, loan ${7000 + i}`,
      made("find", { email: "ada@example.com" }),
      made("loan", { id: 7000 + i }),
    ),
  );
  expect(JSON.stringify(flowFrom(oneMember, tools, ON_PROMPT))).not.toContain("snookums");
});

test("every span is a piece of the message, however long it is", () => {
  const words = fc.array(
    fc.oneof(fc.string({ unit: "grapheme" }), fc.emailAddress(), fc.constantFrom("#12", "\n", "北京", "'")),
  );
  const check = fc.property(words, fc.constantFrom(1, 400), (parts, repeats) => {
    const text = `${parts.join(" ")} `.repeat(repeats);
    const message = new ParsedMessage(text);
    const spans = ["letters", "digits", "letters+@", "2 words", "3 words"].flatMap((kind) => message.spansOf(kind));
    expect(spans.filter((span) => span.text === "" || !text.includes(span.text))).toEqual([]);
  });
  fc.assert(check, runs(30));
});
