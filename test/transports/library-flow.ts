import { join } from "node:path";
import { expect } from "vitest";
import { scratch, stretto } from "../support/programs.ts";
import { PLAIN_COMMAND } from "./harness.ts";
import { STATELESS, StdioHost, valueIn } from "./hosts.ts";

const READERS = 12;
let learned: Promise<string> | undefined;

/** Serves a flow that reads each book on a shelf, learned once. By default a slow machine costs no lookup. */
export async function servingFlags(deadlineMs = 30_000): Promise<string[]> {
  learned ??= learn(scratch());
  return ["--flow", await learned, "--flow-deadline", String(deadlineMs)];
}

async function learn(folder: string): Promise<string> {
  const [logs, flow] = [join(folder, "logs"), join(folder, "library.flow.json")];
  const host = new StdioHost(["--record", logs, ...PLAIN_COMMAND], STATELESS);
  await host.request("tools/list");
  await host.request("tools/list", { cursor: "" });
  for (let n = 0; n < READERS; n++) {
    const conversation = { threadId: `thread-${n}` };
    const { books } = valueIn(await host.call("find_shelf", { reader: `reader${n}` }, conversation));
    for (const id of books) await host.call("get_book", { id }, conversation);
  }
  await host.proxy.stop();
  expect(await stretto(["learn", "--sessions", logs, "--out", flow])).toMatchObject({ status: 0 });
  return flow;
}
