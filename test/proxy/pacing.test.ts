// What the proxy finds out about a server's limits, and keeps for later processes.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { successOf } from "../support/calls.ts";
import { scratch, stretto } from "../support/programs.ts";
import { StdioHost } from "../transports/hosts.ts";
import { servingFlags } from "../transports/library-flow.ts";
import { sendJson, startUpstream } from "../transports/upstream-server.ts";

/** Runs one process for one call, and gives the number of books that came with it. */
async function booksWithShelf(flags: string[]): Promise<number> {
  const host = await new StdioHost(flags).open();
  const result = successOf(await host.call("find_shelf", { reader: "ada" }));
  await host.proxy.stop();
  return JSON.stringify(result).split("About ada").length - 1;
}

const limitsFileIn = (logs: string) => join(logs, ".limits", readdirSync(join(logs, ".limits"))[0]);

test.each([
  ["an HTTP 429", (response: any) => response.writeHead(429, { "retry-after": "600" }).end()],
  [
    "a JSON-RPC error",
    (response: any, id: unknown) =>
      sendJson(response, { id, error: { code: 1, message: "", data: { retryAfter: 600 } } }),
  ],
])("%s pauses the lookups of the next process too, and status says so", async (_, refuse) => {
  const upstream = await startUpstream(
    ({ tool, message }, response) => tool === "get_book" && refuse(response, message.id),
  );
  const home = scratch();
  const logs = join(home, "logs/books");
  const flags = [...(await servingFlags()), "--record", logs, "--upstream", upstream.url];
  expect([await booksWithShelf(flags), await booksWithShelf(flags)]).toEqual([0, 0]);
  expect(upstream.calls("get_book")).toHaveLength(2);
  const { pause } = JSON.parse(readFileSync(limitsFileIn(logs), "utf8"));
  expect(pause.until_unix_ms - Date.now()).toBeGreaterThan(400_000);
  const { stdout } = await stretto(["status"], { env: { STRETTO_HOME: home } });
  expect(stdout).toMatch(/books: the server refused a call, so lookups are paused until .*at most 0 lookups a minute/s);
  expect(stdout).toContain(limitsFileIn(logs));
});

test("--flow-per-minute counts the lookups of earlier processes, and the flow log gives the reason", async () => {
  const [logs, decisions] = [scratch(), join(scratch(), "d.jsonl")];
  const flags = [...(await servingFlags()), "--flow-per-minute", "3", "--record", logs, "--flow-log", decisions];
  flags.push("--upstream", (await startUpstream()).url);
  expect([await booksWithShelf(flags), await booksWithShelf(flags)]).toEqual([2, 1]);
  expect(readFileSync(decisions, "utf8")).toContain('"verdict":"over-rate-limit"');

  writeFileSync(limitsFileIn(logs), "{ damaged");
  expect(await booksWithShelf(flags)).toBe(2);
  expect(JSON.parse(readFileSync(limitsFileIn(logs), "utf8")).lookups_unix_ms).toHaveLength(2);

  const newer = '{"stretto_limits":99}';
  writeFileSync(limitsFileIn(logs), newer);
  expect([await booksWithShelf(flags), readFileSync(limitsFileIn(logs), "utf8")]).toEqual([2, newer]);
});
