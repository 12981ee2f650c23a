import { expect, test } from "vitest";
import { assents } from "./word-list.ts";

test.each([
  "Yes.",
  "yes please",
  "OK",
  "Sure!",
  "**Yes**, go ahead",
  "No other changes. Please proceed.",
  "I don’t need a copy, so go ahead.",
  "That's correct",
  "I hereby confirm the change.",
  "Yes, do it. No, there is nothing else.",
  "Confirmed, thanks. Can you confirm when it is done?",
  "👍",
])("%j assents", (reply) => expect(assents(reply)).toBe(true));

test.each([
  "",
  "Not sure",
  "I'm not sure.",
  "no, don't proceed",
  "No.",
  "Do not go ahead",
  "Please don’t do it",
  "I do not agree",
  "That is not correct",
  "Yes, but wait",
  "Yes... actually, no",
  "Make sure that it is blue",
  "Can you confirm the total?",
  "Before we proceed, what does it cost?",
  "Should I go ahead?",
  "My eyes are closed and the book is broken",
])("%j does not", (reply) => expect(assents(reply)).toBe(false));
