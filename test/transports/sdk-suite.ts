// One suite for all four pairings, with the official SDKs at both ends.
import { Client as SecondClient, StreamableHTTPClientTransport as SecondHttp } from "@modelcontextprotocol/client";
import { StdioClientTransport as SecondStdio } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as FirstStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as FirstHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished } from "vitest";
import { rejectingToolErrors } from "../support/calls.ts";
import { PROXY } from "../support/programs.ts";
import { firstLine, secondLine } from "./fixtures/sdk-servers.mjs";
import { eventually, fixture, listeningProxy, serve } from "./harness.ts";
import { STATEFUL, STATELESS, valueIn } from "./hosts.ts";
import { PAIRINGS } from "./pairings.ts";

/** A 2.x client asks for the stateless revision first, and falls back if the server does not speak it. */
const PEERS = [
  { clientLine: 1, serverLine: 1, revision: STATEFUL },
  { clientLine: 1, serverLine: 2, revision: STATEFUL },
  { clientLine: 2, serverLine: 1, revision: STATEFUL },
  { clientLine: 2, serverLine: 2, revision: STATELESS, valueIn },
];

export const CASES = PAIRINGS.flatMap((pairing) => PEERS.map((peers) => ({ ...pairing, ...peers })));
export const TITLE = "SDK $clientLine on $host to SDK $serverLine on $server, in $revision";

export async function connectSdk({ host, server, clientLine, serverLine }: (typeof CASES)[number], flags: string[]) {
  const sdk = server === "HTTP" && (await (serverLine === 1 ? firstLine() : secondLine()));
  const command = ["--", process.execPath, fixture("sdk-stdio.mjs"), String(serverLine)];
  const args = [...flags, ...(sdk ? ["--upstream", await serve(await sdk.http())] : command)];
  const proxy = host === "HTTP" ? await listeningProxy(args) : undefined;
  const [Http, Stdio] = clientLine === 1 ? [FirstHttp, FirstStdio] : [SecondHttp, SecondStdio];
  const transport = proxy
    ? new Http(new URL(proxy.url))
    : new Stdio({ command: process.execPath, args: [PROXY, ...args] });

  const info = { name: "suite", version: "1" };
  const capabilities = { elicitation: {} };
  const client: any =
    clientLine === 1
      ? new FirstClient(info, { capabilities })
      : new SecondClient(info, { capabilities, versionNegotiation: { mode: "auto" } });
  rejectingToolErrors(client);
  client.setRequestHandler(clientLine === 1 ? ElicitRequestSchema : "elicitation/create", () => ({
    action: "accept",
    content: { days: 7 },
  }));
  onTestFinished(() => client.close());
  await client.connect(transport);
  return {
    client,
    call: (name: string, args = {}, options?: object) =>
      client.callTool({ name, arguments: args }, ...(clientLine === 1 ? [undefined, options] : [options])),
    async close() {
      await client.close();
      await proxy?.stop();
    },
  };
}

const said = (result: object) => valueIn({ result });

/** What must work through the proxy whether it records or serves. */
export async function expectProtocolWorks({ client, call }: Awaited<ReturnType<typeof connectSdk>>) {
  // Before any list, so that a header marked in the schema is the proxy's to find.
  expect(await call("get_book", { id: " Ünïcode 世界 " })).toMatchObject({
    structuredContent: { title: "About  Ünïcode 世界 " },
  });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }: any) => name)).toEqual([
    "find_shelf",
    "get_book",
    "count",
    "release",
    "cancelled",
    "borrow",
  ]);

  const ids = Array.from({ length: 8 }, (_, n) => `at-once-${n}`);
  const books = await Promise.all(ids.map((id) => call("get_book", { id })));
  expect(books.map(said)).toEqual(ids.map((id) => ({ title: `About ${id}` })));

  expect(said(await call("borrow"))).toEqual({ days: 7 });

  const released = await call("count", {}, { onprogress: () => call("release") });
  expect(said(released)).toBe("released");

  const cancel = new AbortController();
  await expect(call("count", {}, { signal: cancel.signal, onprogress: () => cancel.abort() })).rejects.toThrow();
  await eventually(async () => expect(said(await call("cancelled"))).toBe(1));
}
