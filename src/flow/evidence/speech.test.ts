import { expect, test } from "vitest";
import { phraseOf, Speech } from "./speech.ts";

test("a long conversation forgets what was said longest ago, and keeps what is said again", () => {
  const speech = new Speech();
  speech.add("the red kettle and the blue lamp");
  for (let message = 0; message < 30; message++) {
    speech.add(`${Array.from({ length: 1000 }, (_, n) => `w${message}x${n}`).join(" ")} red kettle`);
    expect(speech.justSaid(phraseOf("red kettle"))).toBe(true);
  }
  expect(speech.said(phraseOf("blue lamp"))).toBe(false);
});
