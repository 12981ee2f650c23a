import { expect, test } from "vitest";
import { nextStep } from "./next-step.ts";

test.each([
  [1, /^Work as usual first: learning needs sessions of two different tasks/],
  [2, /^It can learn from 2 sessions/],
  [10, /^There are enough sessions/],
])("with %i recorded, it says how ready learning is", (record, why) => {
  const sessionsByMode = { record, shadow: 0, serve: 0, holdout: 0 };
  expect(nextStep({ name: "a", mode: "record", configured: true, sessionsByMode }).why).toMatch(why);
});
