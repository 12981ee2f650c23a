import { expect, test } from "vitest";
import { refusalIn } from "./refusal.ts";

const failure = (text: string, more = {}) => refusalIn({ text, failed: true, ...more });

test.each([
  ["429 Too Many Requests", undefined],
  ["Request failed with status code 429", undefined],
  ["RateLimitError", undefined],
  ["You exceeded your current quota", undefined],
  ["RESOURCE_EXHAUSTED", undefined],
  ["ThrottlingException: Rate exceeded", undefined],
  ["Busy. Retry after 30 seconds", 30_000],
  ['{"retry_after": 1.5}', 1500],
  ["Please try again in 250ms", 250],
  ["try again in 2 minutes", 120_000],
])("%j is a refusal that asks for %s ms", (text, waitMs) => {
  expect(failure(text)).toEqual({ waitMs });
});

test.each(["Order 429 was not found", "error 4290", "The credit limit is exceeded", ""])("%j is no refusal", (text) => {
  expect(failure(text)).toBeUndefined();
});

test("a success that mentions rate limits is no refusal", () => {
  expect(refusalIn({ text: "How to handle a rate limit", failed: false })).toBeUndefined();
});

test("Retry-After is read as seconds or a date, up to a day, and anything else is ignored", () => {
  const waitFor = (retryAfter: string) => failure("", { status: 429, retryAfter })?.waitMs;
  expect(["7", "-1", "9999999", "soon", ""].map(waitFor)).toEqual([7000, 0, 86_400_000, undefined, undefined]);
  expect(waitFor(new Date(Date.now() + 3_600_000).toUTCString())).toBeCloseTo(3_600_000, -5);
});
