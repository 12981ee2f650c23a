// A Streamable HTTP server with one weakness. It goes on with a call that its client has given up, as most do.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";

export interface Weakness {
  /** How long reading a part takes, and how long any other call does. */
  partMs: number;
  otherMs: number;
  atOnce?: number;
  quota?: { calls: number; windowMs: number };
}

export const partsOf = (kit: string) => Array.from({ length: 12 }, (_, n) => `${kit}-part-${n + 10}`);

const tool = (name: string, readOnlyHint: boolean) => ({
  name,
  inputSchema: { type: "object" },
  annotations: { readOnlyHint },
});
const RESULTS: Record<string, object> = {
  initialize: {
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "kits", version: "1" },
  },
  "tools/list": { tools: [tool("list_parts", true), tool("get_part", true), tool("order", false)] },
};

export async function startServer({ partMs, otherMs, atOnce = Infinity, quota }: Weakness) {
  const limit = pLimit(atOnce);
  let window = { endMs: 0, calls: 0 };
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(await text(request));
    const answer = (result: object) =>
      response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    if (id === undefined) return response.writeHead(202).end();
    if (method !== "tools/call") return answer(RESULTS[method]);
    if (quota && Date.now() >= window.endMs) window = { endMs: Date.now() + quota.windowMs, calls: 0 };
    if (quota && ++window.calls > quota.calls) {
      return response.writeHead(429, { "retry-after": Math.ceil((window.endMs - Date.now()) / 1000) }).end();
    }
    const { name, arguments: args } = params;
    await limit(() => sleep(name === "get_part" ? partMs : otherMs));
    const value = JSON.stringify(name === "list_parts" ? { parts: partsOf(args.kit) } : { about: args.id ?? "done" });
    return answer({ content: [{ type: "text", text: value }] });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`, stop: () => server.close() };
}
