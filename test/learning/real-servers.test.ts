// The whole loop on the reference servers: record through the proxy, learn with the CLI, serve.
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { times } from "../support/episodes.ts";
import { ROOT, scratch } from "../support/programs.ts";
import { learnFrom, session } from "./sessions.ts";

const serverScript = (name: string) => join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

test("filesystem: list a folder, then read its files, but never a .env or a notice", async () => {
  const [root, logs] = [realpathSync(scratch()), scratch()];
  const folder = (name: string, files: string[]) => {
    mkdirSync(join(root, name, "sub"), { recursive: true });
    for (const file of files) writeFileSync(join(root, name, file), `contents of ${file}`);
    return join(root, name);
  };
  const server = [process.execPath, serverScript("filesystem"), root];
  await Promise.all(
    times(6, (i) =>
      session(["--record", logs], server, {}, async (call) => {
        const files = [`a${i}.md`, `b ${i}.md`];
        const path = folder(`d${i}`, files);
        await (i % 2 ? call("search_files", { path, pattern: "*.md" }) : call("list_directory", { path }));
        for (const file of files) await call("read_text_file", { path: join(path, file) });
      }),
    ),
  );
  await session(await learnFrom(logs), server, {}, async (call) => {
    const path = folder("new", [".env", "key.pem", "notes.md", "é & co.txt"]);
    expect(await call("search_files", { path, pattern: "*.none" })).toEqual(["No matches found"]);
    const [, added] = await call("list_directory", { path });
    expect(added.match(/contents of .*/g)).toEqual(["contents of notes.md", "contents of é & co.txt"]);
    expect(added.match(/^read_text_file/gm)).toHaveLength(2);
    expect(await call("search_files", { path: folder("other", ["x.md"]), pattern: "*.md" })).toEqual([
      join(root, "other/x.md"),
      expect.stringContaining("contents of x.md"),
    ]);
  });
});

test("memory: search, then open the nodes", async () => {
  const logs = scratch();
  const env = { MEMORY_FILE_PATH: join(scratch(), "memory.jsonl") };
  const names = (i: number) => [`Ann ${i}`, `Bo ${i}`];
  const entities = times(6, (i) =>
    names(i).map((name) => ({ type: "entity", name, entityType: "person", observations: [`team-${i}`] })),
  );
  writeFileSync(
    env.MEMORY_FILE_PATH,
    entities
      .flat()
      .map((entity) => JSON.stringify(entity))
      .join("\n"),
  );
  const server = [process.execPath, serverScript("memory")];
  await Promise.all(
    times(5, (i) =>
      session(["--record", logs], server, env, async (call) => {
        await call("search_nodes", { query: `team-${i}` });
        await call("open_nodes", { names: names(i) });
      }),
    ),
  );
  await session(await learnFrom(logs), server, env, async (call) => {
    expect(await call("search_nodes", { query: "nobody" })).toHaveLength(1);
    const [, added] = await call("search_nodes", { query: "team-5" });
    expect(added).toContain('open_nodes {"names":["Ann 5","Bo 5"]}:');
  });
});
