// The proxy records whatever passes, so one message that nests deeper than the stack must not cost a server its logs.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratch, stretto } from "../support/programs.ts";
import { fileWith, storedText } from "./readers.ts";

const DEEP = `"deep":${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`;
const env = { STRETTO_REDACT_SALT: "a salt that is long enough" };

describe.each([
  ["arguments", /"arguments":\{(?=")/, `$&${DEEP},`],
  ["a result", /"result":\{(?="content")/, `$&"structuredContent":{${DEEP}},`],
  ["a tool's schema", /"inputSchema":\{(?=")/, `$&${DEEP},`],
])("a log with deep nesting in %s", (_, place, deepened) => {
  test.each([
    ["learn", () => ["--out", join(scratch(), "deep.flow.json")]],
    ["phase0", () => []],
    ["replay", () => ["--flow", fileWith("shop.flow.json", storedText("shop.flow.json"))]],
    ["audit", () => ["--flow", fileWith("shop.flow.json", storedText("shop.flow.json"))]],
    ["savings", () => []],
    ["confirm", () => []],
    ["redact", () => ["--out", join(scratch(), "copy")]],
  ])("is read by %s", async (command, flags) => {
    const plain = storedText("session.jsonl");
    expect(plain).toMatch(place);
    const log = fileWith("session.jsonl", plain.replace(place, deepened));
    const { status, stderr } = await stretto([command, "--sessions", log, ...flags()], { env });
    expect(stderr).not.toMatch(/call stack|skipped/);
    expect(status).toBeLessThan(2);
  });
});
