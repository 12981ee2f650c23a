import { appendFileSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../../test/support/programs.ts";
import { ContextFile, sinceStart } from "./context-file.ts";

function follow() {
  const path = join(scratch(), "context.jsonl");
  const problems: string[] = [];
  const file = new ContextFile(path, (problem) => problems.push(problem));
  return { path, problems, read: () => file.readNew().map((line) => (line.role ? line.content : line.event)) };
}
const line = (content: string) => `${JSON.stringify({ role: "user", content })}\n`;
const TEXT = `${line("é😀")}\n{"event":"turn"}\n${line("b")}`;

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["a BOM and CRLF", Buffer.from(`\ufeff${TEXT.replaceAll("\n", "\r\n")}`)],
  ["UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16()],
])("reads each line once from a file in %s that grows byte by byte", (_, bytes) => {
  const { path, problems, read } = follow();
  const heard = read();
  for (const byte of bytes) {
    appendFileSync(path, Buffer.of(byte));
    heard.push(...read());
  }
  expect([heard, problems]).toEqual([["é😀", "turn", "b"], []]);
});

test("starts over when the file is emptied or replaced", () => {
  const { path, read } = follow();
  writeFileSync(path, line("a long first line"));
  expect(read()).toEqual(["a long first line"]);
  writeFileSync(path, line("short"));
  expect(read()).toEqual(["short"]);
  writeFileSync(`${path}.new`, line("another and longer file"));
  renameSync(`${path}.new`, path);
  expect(read()).toEqual(["another and longer file"]);
});

test("skips what it does not understand, and a line that is too long", () => {
  const { path, problems, read } = follow();
  writeFileSync(
    path,
    `${line("x".repeat(5 * 2 ** 20))}null\n{"role":"system","content":"s"}\n{"role":"user","content":[]}\n${line("kept")}`,
  );
  expect(read()).toEqual(["kept"]);
  expect(problems).toEqual([expect.stringContaining("not JSON"), expect.stringContaining("not a string")]);
});

test("reads a role as sessions' readers do, and says when it knows none", () => {
  const { path, problems, read } = follow();
  writeFileSync(path, ["User", "AI", "customer"].map((role) => `{"role":"${role}","content":"${role}"}\n`).join(""));
  expect([read(), problems]).toEqual([["User", "AI"], [expect.stringContaining("whose role is not user")]]);
});

test("a folder in the file's place is reported", () => {
  const { path, problems, read } = follow();
  mkdirSync(path);
  expect([read(), problems]).toEqual([[], [expect.stringContaining("not a plain file")]]);
});

test("a resumed session brings only its unanswered prompt and what is new", () => {
  const [asked, answered, open, fresh] = ["user", "assistant", "user", "assistant"].map((role, unix_ms) => ({
    role,
    unix_ms,
  }));
  expect(sinceStart([asked, answered, open, fresh], 3)).toEqual([open, fresh]);
  expect(sinceStart([asked, answered, { role: "user" }], 3)).toEqual([{ role: "user" }]);
});

test("a reset that is told again counts once, and a host's notice is nobody's message", () => {
  const { path, read } = follow();
  const resets = ["a", "a", undefined, "a", "b"].map((id) => `${JSON.stringify({ event: "reset", id })}\n`);
  writeFileSync(path, `${resets.join("")}{"event":"write"}\n${line("<bash-stdout>yes</bash-stdout>")}`);
  expect(read()).toEqual(["reset", "reset", "reset", "write"]);
});
