import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { NAMED_FIELDS, survivors } from "../../bench/redact/survivors.ts";
import { scratch, sharedPath, stretto } from "../support/programs.ts";
import { SALT } from "./logs.ts";

const corpus = sharedPath("corpus");
const NAMED = ["--count-by", "user_id", "--hash-field", NAMED_FIELDS];

async function redact(domain: string, flags: string[]) {
  const [original, out] = [join(corpus ?? "", domain, "test.jsonl.gz"), scratch()];
  const args = ["--sessions", original, "--tools", join(corpus ?? "", domain, "tools.json"), "--out", out];
  const { stdout } = await stretto(["redact", ...args, "--verify", "--json", ...flags], {
    env: { STRETTO_REDACT_SALT: SALT },
  });
  return { original, copy: join(out, "test.jsonl.gz"), verification: JSON.parse(stdout).verification };
}

describe.skipIf(!corpus)("on real agents' episodes", { timeout: 600_000 }, () => {
  test("retail with named fields keeps nothing personal, and teaches the same flow", async () => {
    const { original, copy, verification } = await redact("retail", NAMED);
    expect(verification).toMatchObject({ leaks: [], flowChanges: [], minorChanges: [] });
    expect(verification.lookups).toBeGreaterThan(0);
    for (const { values, left } of survivors(original, copy)) expect([values > 0, left]).toEqual([true, []]);
    for (const { values, left } of survivors(original, original)) expect(left.length).toBe(values);
  });

  test("slack, whose results are YAML and text, teaches the same flow", async () => {
    const { verification } = await redact("slack", []);
    expect(verification).toMatchObject({ leaks: [], flowChanges: [], minorChanges: [] });
    expect(verification.lookups).toBeGreaterThan(0);
  });

  test.each(["airline", "github"])("%s passes", async (domain) => {
    expect((await redact(domain, [])).verification).toMatchObject({ passed: true });
  });

  test("kubernetes, whose lookups barely pay, leaks nothing and binds no other source", async () => {
    const { leaks, flowChanges } = (await redact("kubernetes", [])).verification;
    expect([leaks, flowChanges.filter((change) => change.includes("changed-source"))]).toEqual([[], []]);
  });
});
