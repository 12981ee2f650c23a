import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../../test/support/programs.ts";
import { ExactNumber } from "../../core/json/json.ts";
import { CLAIM_LIFETIME_MS, type Claim, claimName, claimsFolder } from "./hook-files.ts";
import { HookJoin } from "./hook-join.ts";

const CALL = { tool: "get-item", args: { id: 1 } };

function setUp() {
  const folder = scratch();
  mkdirSync(claimsFolder(folder));
  let claims = 0;
  const claim = (conversation: string, rest: Partial<Claim> = {}, args: object = CALL.args) => {
    const whole = { stretto_call: 1, conversation, tool: "mcp_a_get_item", unix_ms: Date.now(), host_pid: 0, ...rest };
    writeFileSync(join(claimsFolder(folder), claimName.whole(args, `id${++claims}`)), JSON.stringify(whole));
  };
  return { claim, hooks: new HookJoin(folder) };
}

test("of two windows that make the same call, it takes the one whose host started us", () => {
  const { claim, hooks } = setUp();
  claim("theirs");
  claim("ours", { host_pid: process.ppid });
  expect(hooks.conversationOf(CALL, undefined)).toBe("ours");
});

test("when nothing tells them apart it takes neither, unless it has joined one before", () => {
  const { claim, hooks } = setUp();
  claim("one");
  claim("two");
  expect(hooks.conversationOf(CALL, undefined)).toBeUndefined();
  claim("two", {}, { id: 2 });
  expect(hooks.conversationOf({ ...CALL, args: { id: 2 } }, undefined)).toBe("two");
  expect(hooks.conversationOf(CALL, undefined)).toBe("two");
});

test("an id finds its claim even when the arguments were rewritten", () => {
  const { claim, hooks } = setUp();
  claim("one");
  expect(hooks.conversationOf({ ...CALL, args: {} }, { callId: "id1" })).toBe("one");
  expect(hooks.conversationOf({ ...CALL, args: {} }, { callId: "id1" })).toBeUndefined();
});

test("arguments match as the hook read them", () => {
  const { claim, hooks } = setUp();
  claim("one", {}, JSON.parse('{"id":9007199254740993,"wait_for_previous":true}'));
  expect(hooks.conversationOf({ ...CALL, args: { id: new ExactNumber("9007199254740993") } }, undefined)).toBe("one");
});

test.each([{ tool: "mcp_a_other" }, { unix_ms: Date.now() - CLAIM_LIFETIME_MS }, { conversation: "../up" }])(
  "a claim with %j is passed over",
  (fault) => {
    const { claim, hooks } = setUp();
    claim("one", fault);
    expect(hooks.conversationOf(CALL, undefined)).toBeUndefined();
  },
);
