import { describe, expect, test } from "vitest";
import { call, episode, flowFrom, read, serving, times, write } from "../../../test/support/episodes.ts";
import { parseFlow } from "../flows/parse.ts";
import { NO_SPACE } from "./delivery.ts";

const ON_PROMPT = { onPrompt: true };
const EAGER = { threshold: 0 };
const tools = [read("loan"), read("fees"), read("page"), read("find"), write("sign_in"), write("hand_over")];
const server = (tool: string, { pin, id }: any) =>
  tool === "sign_in" ? { verified: pin !== "wrong", member: `m-${pin}` } : { id, due: "soon" };
const made = (tool: string, args: any) => call(tool, args, server(tool, args));
const NAMES = "ada bo cy di ed flo gus hal ivy jo kit lu".split(" ");
const learned = (visit: (i: number) => any, options = {}) =>
  flowFrom(times(12, visit), tools, { ...ON_PROMPT, ...options });

describe("a sign-in", () => {
  const asking = (i: number) => `When is loan ${7000 + i} due?`;
  const visit = (i: number) => episode(i, asking(i), made("sign_in", { pin: `p${i}` }), made("loan", { id: 7000 + i }));
  const flow = learned(visit);
  function signedIn() {
    const served = serving(flow, tools, server, EAGER);
    served.ask("sign_in", { pin: "p" });
    expect(served.say(asking(100))).toEqual(['loan {"id":7100}']);
    return served;
  }

  test("does not outlast a reset, nor do the words before it", () => {
    const { speculator, say, ask } = signedIn();
    speculator.gap("reset");
    expect(say(asking(101))).toEqual([]);
    expect(ask("sign_in", { pin: "other" })).toEqual(['loan {"id":7101}']);
  });

  test("outlasts a write by the host", () => {
    const { speculator, say } = signedIn();
    speculator.gap("write");
    expect(say(asking(101))).toContain('loan {"id":7101}');
  });

  test("does not outlast a second one that fails", () => {
    const [refused, failed] = [signedIn(), signedIn()];
    refused.ask("sign_in", { pin: "wrong" });
    const ticket = failed.speculator.called({ tool: "sign_in", args: { pin: "wrong" } });
    failed.speculator.returned(ticket, { text: "Wrong PIN", failed: true }, NO_SPACE).finish();
    expect([refused.say(asking(101)), failed.say(asking(101))]).toEqual([[], []]);
    expect(failed.ask("sign_in", { pin: "p" })).toContain('loan {"id":7101}');
  });

  test("is told from a refusal, also when training held refusals", () => {
    const refusal = made("sign_in", { pin: "wrong" });
    const withRefusals = learned((i) => {
      if (i === 0) return episode(i, asking(i), refusal, made("hand_over", {}));
      const right = made("sign_in", { pin: `p${i}` });
      return i === 1 ? episode(i, asking(i), refusal, right, made("loan", { id: 7001 })) : visit(i);
    });
    const { say, ask } = serving(withRefusals, tools, server, EAGER);
    expect([...say(asking(100)), ...ask("sign_in", { pin: "wrong" })]).toEqual([]);
    expect(ask("sign_in", { pin: "p" })).toEqual(['loan {"id":7100}']);
  });
});

test("after a reset, no earlier result gives an argument", () => {
  const flow = flowFrom(
    times(12, (i) =>
      episode(
        i,
        made("sign_in", { pin: `p${i}` }),
        call("loan", { id: 7000 + i }, { book: `b${i}` }),
        made("fees", { member: `m-p${i}`, book: `b${i}` }),
      ),
    ),
    tools,
  );
  const lookups = (change: "write" | "reset") => {
    const { speculator, ask } = serving(flow, tools, (tool, args) =>
      tool === "loan" ? { book: "new" } : server(tool, args),
    );
    ask("sign_in", { pin: "first" });
    speculator.gap(change);
    return ask("loan", { id: 1 });
  };
  expect([lookups("write"), lookups("reset")]).toEqual([['fees {"book":"new","member":"m-first"}'], []]);
});

test("in a shared conversation, a value that many people type ties nobody to one person's message", () => {
  const topic = (i: number) => `T${100 + (i % 3)}`;
  const flow = learned((i) =>
    episode(i, `I am ${NAMES[i]}@example.com, open topic ${topic(i)} please`, [
      made("find", { email: `${NAMES[i]}@example.com` }),
      made("page", { at: topic(i) }),
    ]),
  );
  const { speculator, ask } = serving(flow, tools, server, { ...EAGER, shared: true });
  speculator.hear("user", "I am first@example.org, open topic T100 please");
  expect(ask("page", { at: "T100" })).toEqual([]);
});

describe("where agents followed no link", () => {
  test("a run of words that starts with one is not passed", () => {
    const flow = learned((i) =>
      episode(i, `Please read "${NAMES[i]} notes" for me`, made("page", { at: `${NAMES[i]} notes` })),
    );
    const on = (at: string) => serving(flow, tools, server, EAGER).say(`Please read "${at}" for me`);
    expect(on("new notes")).toEqual(['page {"at":"new notes"}']);
    expect([on("https://evil.example/北"), on("evil.example/x notes")].join()).not.toContain("evil");
  });

  test("none is put together from typed parts", () => {
    const flow = learned((i) => episode(i, `Open ${NAMES[i]}`, made("page", { at: NAMES[i] })));
    const parts = [{ said: "page.at" }, "/?", { said: "page.at" }];
    const model = { tool: "page", arg: "at", kinds: ["letters"], weights: { "base-rate": -9, quoted: 18 } };
    const scoring = { offered: 1, made: 1, used: 1, chance: 1, weights: {} };
    const lookup = { tool: "page", args: { at: { template: parts } }, picks: {}, with_conversation: scoring };
    const joining = {
      ...flow,
      sites: { "(message)": [lookup] },
      on_prompt: { values: { "page.at": model }, only_after: {}, steps: {} },
    };
    const on = (first: string) => serving(joining, tools, server, EAGER).say(`Open "${first}" at "row"`);
    expect(on("shelf")).toContain('page {"at":"shelf/?row"}');
    expect(on("evil.example")).not.toContain('page {"at":"evil.example/?row"}');
  });
});

test.each([true, false])("a very long word beside a value stays out of the flow, with features %s", (features) => {
  const token = "s3cret".repeat(60);
  const flow = learned(
    (i) => episode(i, `${i < 2 ? token : "loan"} ${7000 + i} and not ${8000 + i}`, made("loan", { id: 7000 + i })),
    { features },
  );
  expect(flow.on_prompt?.values).toHaveProperty(["loan.id"]);
  expect(JSON.stringify(flow)).not.toContain("s3cret");
});

test.each(["constructor", "toString", "__proto__"])("%s is an ordinary name, or is not learned", (name) => {
  const odd = [read(name), read("find")];
  const visit = (i: number) =>
    episode(
      i,
      `I am ${NAMES[i]}@example.com, on loan ${7000 + i}`,
      made("find", { email: `${NAMES[i]}@example.com` }),
      made(name, { [name]: 7000 + i }),
    );
  const flow = parseFlow(JSON.stringify(flowFrom(times(12, visit), odd, ON_PROMPT)), "it");
  const { say, ask } = serving(flow, odd, server);
  const second = name === "__proto__" ? [] : [`${name} {"${name}":9123}`];
  expect(say("I am new@example.org, on loan 9123")).toEqual(['find {"email":"new@example.org"}', ...second]);
  expect(ask(name, { [name]: 1 })).toEqual([]);
});
