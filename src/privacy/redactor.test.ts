import { describe, expect, test } from "vitest";
import { h, redact, thrice } from "../../test/privacy/in-memory.ts";
import { call, listed, log, read, said } from "../../test/privacy/logs.ts";

describe("the rule", () => {
  test("a rare value becomes its HMAC, a shared one stays, and the threshold is the count of sessions", () => {
    const logs = thrice((i) => log(call("get", {}, { id: `k${i}`, state: "open", pair: i < 2 ? "twice" : "once" })));
    expect(redact(logs).result()).toEqual({ id: h("k0"), state: "open", pair: h("twice") });
    expect(redact(logs, { keepShared: 2 }).result().pair).toBe("twice");
  });

  test("a value repeated within one session is still rare", () => {
    expect(redact([log(...thrice(() => call("get", {}, '"again"')))]).texts[0]).toBe(`"${h("again")}"`);
  });

  test("values compare trimmed, lower-cased and without a #, and a phrase is matched whole in running text", () => {
    const { result, spoken } = redact(
      thrice((i) =>
        log(
          said(i ? "the or ," : "the desk LAMP, w1 or #W1"),
          call("get", {}, i ? { a: 1 } : { a: [" #W1 ", "Desk Lamp"] }),
        ),
      ),
    );
    expect(result().a).toEqual([h("w1"), h("desk lamp")]);
    expect(spoken[0]).toBe(`the ${h("desk lamp")}, ${h("w1")} or ${h("w1")}`);
  });

  test("a rare value is hashed even when each of its words is common", () => {
    const logs = thrice((i) => log(said("12 of elm and street"), call("get", {}, { at: i ? "x" : "12 Elm Street." })));
    expect(redact(logs).result().at).toBe(h("12 elm street"));
  });

  test("a phrase that many sessions say, or hold inside a shared value, is shared", () => {
    const { result, spoken } = redact(
      thrice((i) =>
        log(
          said("my gift card"),
          call("get", {}, { why: "is no longer needed", a: i ? [] : ["gift card", "no longer"] }),
        ),
      ),
    );
    expect(result()).toEqual({ why: "is no longer needed", a: ["gift card", "no longer"] });
    expect(spoken[0]).toBe("my gift card");
  });

  test("a named field's values and their words are hashed at any depth, and field names are not", () => {
    const record = {
      home: { street: "7 Main Street", cards: { c_991: true } },
      fullName: "Ann Lee",
      file: "ann_notes",
    };
    const { result, spoken } = redact(
      thrice(() => log(said("I am ann, on main"), call("get", {}, record))),
      { hashFields: ["home", "full_name"] },
    );
    expect(result()).toEqual({
      home: { street: h("7 main street"), cards: { [h("c_991")]: true } },
      fullName: h("ann lee"),
      file: h("ann_notes"),
    });
    expect(spoken[0]).toBe(`I am ${h("ann")}, on ${h("main")}`);
  });

  test("a plural keeps its s after the value's hash", () => {
    const logs = thrice(() => log(said("the Lees have desk lamps"), call("get", {}, { name: ["Lee", "Desk Lamp"] })));
    expect(redact(logs, { hashFields: ["name"] }).spoken[0]).toBe(`the ${h("lee")}s have ${h("desk lamp")}s`);
  });

  test("a name is found inside a script without spaces", () => {
    const logs = thrice(() => log(said("我叫张三请查询"), call("get", {}, { name: "张三" })));
    expect(redact(logs, { hashFields: ["name"] }).all).not.toContain("张三");
  });

  test("declared names are kept however rare, and other rare keys are hashed", () => {
    const tools = [read("rare_tool", { why: { enum: ["no longer needed"] } }, "Cancel a parcel for Zed.")];
    const { args, result, messages, spoken } = redact([
      log(
        listed(tools),
        said("cancel parcel Zed"),
        call("rare_tool", { why: "no longer needed", x1: true }, { k_7: null }),
      ),
    ]);
    expect(messages[2].result.tools).toEqual(tools);
    expect(args[0]).toEqual({ why: "no longer needed", [h("x1")]: true });
    expect(result()).toEqual({ [h("k_7")]: null });
    expect(spoken[0]).toBe(`cancel parcel ${h("zed")}`);
  });

  test("with countBy, one person's sessions count once, also through a second id, and nobody's count once together", () => {
    const visit = (ids: string[], note: string) => log(call("get", {}, { user: ids, note }));
    const rules = { countBy: "user" };
    const note = (logs: any[][], rules = {}) => redact(logs, rules).texts[0].includes('"card9"');
    expect(note(thrice(() => visit(["u1"], "card9")))).toBe(true);
    expect(
      note(
        thrice(() => visit(["u1"], "card9")),
        rules,
      ),
    ).toBe(false);
    expect(
      note(
        thrice((i) => visit([`u${i}`], "card9")),
        rules,
      ),
    ).toBe(true);
    expect(note([...thrice((i) => visit([`u${i}`], "card9")), visit(["U1", "u2"], "")], rules)).toBe(false);
    expect(note([visit(["u1"], "card9"), ...thrice(() => visit([], "card9"))], rules)).toBe(false);
    expect(note([visit(["u1"], "card9"), visit(["u2"], "card9"), visit([], "card9")], rules)).toBe(true);
  });
});

test("conversations on one connection count apart only when they are known to be different people's", () => {
  const [requests, answers] = [0, 1].map((side) =>
    thrice((i) => {
      const entry: any = call("get", { user: `u${i}` }, '"common"')[side];
      return [{ ...entry, ...(side === 0 && { conversation: `c${i}` }), message: { ...entry.message, id: i } }];
    }),
  );
  const logs = [log(...requests, ...answers)];
  expect(redact(logs).texts[0]).toBe(`"${h("common")}"`);
  expect(redact(logs, { countBy: "user" }).texts[0]).toBe('"common"');
});
