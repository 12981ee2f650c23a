import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { APPENDIX_KEY } from "../../src/core/sessions/appendix.ts";
import { connect, FILESYSTEM_SERVER, User } from "./user.ts";

test("following status from an unwrapped config leads to lookups, and learning again leaves them alone", async () => {
  const user = new User();
  user.configure("gemini", { files: { command: process.execPath, args: [FILESYSTEM_SERVER, user.project] } });
  const status = async () => JSON.parse(await user.ok("status", "--json")).servers[0];
  async function followStatus(command: string): Promise<void> {
    expect((await status()).next.command).toBe(`stretto ${command}`);
    await user.ok(...command.split(" "), ...(command.startsWith("wrap") ? ["--yes"] : []));
  }
  /** Starts the server once. In each conversation it searches and reads the hits, unless they came with the search. */
  async function work(...topics: string[]): Promise<(string | undefined)[]> {
    const client = await connect("gemini", user.servers("gemini").files);
    await client.listTools();
    const appended = [];
    for (const topic of topics) {
      const paths = ["a", "b"].map((name) => user.write(`project/${topic}/${name}.txt`, `${name} of ${topic}`));
      const call = (name: string, args: any): any =>
        client.callTool({ name, arguments: args, _meta: { threadId: topic } });
      const found = await call("search_files", { path: join(user.project, topic), pattern: "*.txt" });
      appended.push(found.structuredContent[APPENDIX_KEY]);
      for (const path of appended.at(-1) ? [] : paths) await call("read_text_file", { path });
    }
    await client.close();
    return appended;
  }
  const topics = (prefix: string) => Array.from({ length: 12 }, (_, index) => `${prefix}${index}`);

  await followStatus("wrap files");
  await followStatus("doctor files");
  await work(...topics("recorded"));
  expect(await status()).toMatchObject({ mode: "record", sessions: 12 });
  await followStatus("learn files");
  await followStatus("wrap files --flow --shadow");
  expect((await work(...topics("shadowed"))).filter(Boolean)).toEqual([]);
  await followStatus("promote files");
  await followStatus("wrap files --flow --holdout 0.1");
  await user.ok("wrap", "files", "--holdout", "0", "--yes");
  expect(await work("served")).toEqual([expect.stringMatching(/(?=.*a of served).*b of served/s)]);
  expect(await status()).toMatchObject({ mode: "serve", savings: { delivered: { lookups: 2 } } });
  await followStatus("savings files");

  const { flow } = await status();
  const served = readFileSync(flow);
  await user.ok("learn", "files");
  expect([readFileSync(flow), (await status()).next.command]).toEqual([served, "stretto wrap files --flow"]);

  user.configure("gemini", { files: { ...user.servers("gemini").files, excludeTools: ["read_text_file"] } });
  expect((await user.run(["doctor"])).stdout).toMatch(
    /warn +rules +read_text_file is held back: Gemini CLI has excludeTools/,
  );
  rmSync(flow);
  expect((await user.run(["doctor"])).stdout).toMatch(/FAIL +flow +the proxy cannot use its flow/);
  await user.ok("wrap", "files", "--record-only", "--yes");
  expect(await work("again")).toEqual([undefined]);
});
