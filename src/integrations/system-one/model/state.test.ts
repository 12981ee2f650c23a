import fc from "fast-check";
import { expect, test } from "vitest";
import { confirmationState, exchangeOf, recent, siteState } from "./state.ts";

test("the state is the start of the first message, the latest of the rest, and the last twenty calls", () => {
  const said = [..."0123456a"].map((letter) => ({
    role: letter === "a" ? "assistant" : "user",
    text: letter.repeat(2000),
  }));
  const calls = Array.from({ length: 25 }, (_, n) => {
    return { tool: `t${n}`, args: { a: "x".repeat(200) }, result: { text: "r".repeat(2000), failed: n === 5 } };
  });
  const line = (n: number) => `t${n} {"a":"${"x".repeat(154)}${n === 5 ? " (failed)" : ""}`;
  expect(siteState({ said, calls }, "the goal")).toEqual({
    customer_request: "0".repeat(1000),
    later_customer_messages: ["3", "4", "5", "6"].map((digit) => digit.repeat(600)),
    agent_last_message: "a".repeat(600),
    earlier_lookups: Array.from({ length: 16 }, (_, n) => line(n + 5)),
    latest_results: [21, 22, 23, 24].map((n) => {
      return { tool: `t${n}`, arguments: { a: "x".repeat(200) }, result: "r".repeat(1500) };
    }),
    flow_goal: "the goal",
  });
});

test("the exchange is the user's latest message and what the agent said before it", () => {
  const said = [
    { role: "assistant", text: "Hello." },
    { role: "assistant", text: `${"x".repeat(2000)}Go on?` },
    { role: "user", text: `Yes${"y".repeat(2000)}` },
    { role: "assistant", text: "Doing it now." },
  ];
  expect(exchangeOf({ said: said.slice(0, 2), calls: [] })).toBeUndefined();
  expect(confirmationState(exchangeOf({ said, calls: [] }), { tool: "t", args: { a: 1 } })).toEqual({
    agent_said_last: `${"x".repeat(1494)}Go on?`,
    customer_replied: `Yes${"y".repeat(597)}`,
    call: { tool: "t", arguments: { a: 1 } },
  });
});

test("a history that is cut down at each step gives the same questions, and stays small", () => {
  const message = fc.record({ role: fc.constantFrom("user", "assistant"), text: fc.string({ maxLength: 2 }) });
  fc.assert(
    fc.property(fc.array(message, { maxLength: 40, size: "max" }), (said) => {
      const whole = { said, calls: [] };
      let cut = { said: [], calls: [] };
      for (const next of said) cut = recent({ ...cut, said: [...cut.said, { ...next }] });
      expect([siteState(cut), exchangeOf(cut)]).toEqual([siteState(whole), exchangeOf(whole)]);
      expect(cut.said.length).toBeLessThanOrEqual(7);
    }),
  );
});
