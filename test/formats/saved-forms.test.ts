// Files as editors, shells and Windows save them.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { ContextFile } from "../../src/storage/formats/context-file.ts";
import { stretto } from "../support/programs.ts";
import { folderOf } from "../support/sessions.ts";
import { attempt, fileWith, storedText } from "./readers.ts";
import { SAMPLES } from "./samples.ts";

const BOM = "\uFEFF";
const FOLDER = "Zoë's files (copy 2) 窖";
/** These are read from their place in a data directory, wherever the test put them. */
const FIXED_PATHS: Record<string, string> = {
  "servers.json": "servers.json",
  "places.jsonl": "places.jsonl",
  "job.json": "1.json",
};
const crlf = (text: string) => text.replaceAll("\n", "\r\n");
const asPowerShell = (text: string) => Buffer.from(BOM + crlf(text), "utf16le");

const FORMS: Record<string, (text: string) => string | Buffer> = {
  "a byte order mark": (text) => BOM + text,
  CRLF: crlf,
  "both kinds of line end": (text) => text.replace("\n", "\r\n"),
  "blank lines": (text) => `\r\n${text.replace("\n", "\n\n \t\n")}\n\n`,
  "UTF-16 as PowerShell writes it": asPowerShell,
  "big-endian UTF-16": (text) => asPowerShell(text).swap16(),
};

// Only stretto ever writes a cached answer, and one that it cannot read is asked for again.
describe.each(SAMPLES.filter(({ name }) => name !== "answer.json"))("$name", ({ name, text, read }) => {
  const readAs = (content: string | Buffer) => attempt(read, fileWith(`${FOLDER}/${name}`, content));

  test("reads the same however it was saved", async () => {
    const clean = await attempt(read, fileWith(name, text));
    expect(clean).toEqual({ value: expect.anything(), warnings: [] });
    expect(clean.value).not.toEqual([]);
    for (const [form, save] of Object.entries(FORMS)) expect(await readAs(save(text)), form).toEqual(clean);
    if (!name.endsWith(".jsonl")) return;
    expect(await readAs(text.replace(/^(?=.)/gm, BOM)), "joined from files with a mark each").toEqual(clean);
    // The proxy waits for a newline before it reads a line of a context file.
    if (name === "context.jsonl") return;
    expect(await readAs(text.trimEnd()), "no last newline").toEqual(clean);
    expect(await readAs(text.replaceAll("\n", "\r")), "CR").toEqual(clean);
  });

  test("in UTF-16 without a byte order mark, says how to save it", async () => {
    const { error, warnings } = await readAs(Buffer.from(text, "utf16le"));
    expect([error?.message, ...warnings].join()).toMatch(
      new RegExp(`${FIXED_PATHS[name] ?? "Zoë's files"}.*Save it as UTF-8`),
    );
  });

  if (!text.includes("ë") || name === "requests.jsonl") return;
  test("in a legacy code page, says so", async () => {
    const { error, warnings } = await readAs(Buffer.from(text, "latin1"));
    expect([error?.message ?? [], ...warnings].flat()).toEqual([
      expect.stringMatching(/Zoë's files.*Save it as UTF-8/),
    ]);
  });
});

test("a context file to which PowerShell appended UTF-16 is said to mix encodings", async () => {
  const [first, ...rest] = storedText("context.jsonl").split(/(?<=\n)/);
  const path = fileWith("said.jsonl", Buffer.concat([Buffer.from(first), Buffer.from(rest.join(""), "utf16le")]));
  const { value, warnings } = await attempt((path, warn) => new ContextFile(path, warn).readNew(), path);
  expect([value, warnings[0]]).toEqual([[JSON.parse(first)], expect.stringContaining("in one encoding")]);
});

test("a data directory that PowerShell wrote again gives the same replay, and forget still finds a name in it", async () => {
  const files = { "logs/shop/a.jsonl": "session.jsonl", "flows/shop.flow.json": "shop.flow.json" };
  const homeSavedAs = (save: (text: string) => string | Buffer) =>
    join(
      folderOf(
        Object.fromEntries(Object.entries(files).map(([to, from]) => [`${FOLDER}/${to}`, save(storedText(from))])),
      ),
      FOLDER,
    );
  const homes = [homeSavedAs(String), homeSavedAs(asPowerShell)];
  const run = (home: string, ...args: string[]) => stretto(args, { env: { STRETTO_HOME: home } });
  const [clean, saved] = await Promise.all(
    homes.map((home) => run(home, "replay", "shop", "--flow-decider", "reach", "--json")),
  );
  expect([saved.status, saved.stdout.replaceAll(homes[1], homes[0])]).toEqual([0, clean.stdout]);
  expect((await run(homes[1], "forget", "Zoë", "--yes")).status).toBe(0);
  expect(readdirSync(homes[1], { recursive: true }).join()).not.toContain("a.jsonl");
});

test("forget takes the side logs of a session that has been gzipped along with it", async () => {
  const home = folderOf({
    "logs/s.jsonl.gz": gzipSync(`${storedText("session.jsonl")}{"raw":"Ann Lee"}\n`),
    "logs/s.flow.jsonl.gz": gzipSync(storedText("session.flow.jsonl")),
  });
  await stretto(["forget", "Ann Lee", "--yes"], { env: { STRETTO_HOME: home } });
  expect(readdirSync(join(home, "logs"))).toEqual([]);
});
