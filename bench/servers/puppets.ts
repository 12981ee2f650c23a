// A server whose answers come from this process, behind a real proxy or bare.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import type { Flow } from "../../src/core/flows/format.ts";
import { parseJson, stringifyJson } from "../../src/core/json/json.ts";
import type { Call, ToolResult } from "../../src/core/sessions/episode.ts";
import type { Tool } from "../../src/core/sessions/tool.ts";
import { PROXY } from "../../test/support/programs.ts";
import { cleanEnvironment } from "../proxy/contenders.ts";
import { after } from "./delay.ts";

/** What is read of any message. */
interface Message {
  id: string;
  method: string;
  params: { name: string; arguments: Call["args"] };
  result: { content: { text: string }[] };
}

/** By the steady clock that all processes share. */
export type Span = [fromMs: number, toMs: number];
export const nowMs = () => Number(process.hrtime.bigint()) / 1e6;

/** Without a flow, it has no proxy. */
export interface Served {
  name: string;
  tools: Tool[];
  flow?: Flow;
  /** How long each call takes. */
  ms?: number;
}

export async function startServer(
  { name, tools, flow, ms = 0 }: Served,
  home: string,
  answer: (id: string, call: Call) => ToolResult,
) {
  const [socketPath, flowPath] = [join(home, name), join(home, `${name}.flow.json`)];
  if (flow) writeFileSync(flowPath, JSON.stringify(flow));
  const listener = createServer().listen(socketPath);
  const flags = ["--server-name", name, "--flow", flowPath, "--flow-deadline", "60000"];
  const recording = ["--record", join(home, "logs"), "--context", join(home, "{session}.jsonl")];
  const proxy = flow ? [PROXY, ...flags, ...recording, "--", process.execPath] : [];
  const child = spawn(process.execPath, [...proxy, join(import.meta.dirname, "timed-puppet.mjs"), socketPath], {
    env: cleanEnvironment(home),
    stdio: ["pipe", "pipe", "inherit"],
  });
  const [socket] = await once(listener, "connection");
  listener.close();
  onMessages(socket, ({ id, method, params }) => {
    if (id === undefined) return;
    if (method !== "tools/call") return send(socket, { id, result: { tools } });
    const { text, failed } = answer(id, { tool: params.name, args: params.arguments });
    after(ms, () => send(socket, { id, result: { content: [{ type: "text", text }], isError: failed } }));
  });
  const waiting = new Map<string, (result: Message["result"]) => void>();
  onMessages(child.stdout, ({ id, result }) => waiting.get(id)?.(result));
  const request = (id: string, method: string, params: object) =>
    new Promise<Message["result"]>((resolve) => {
      waiting.set(id, resolve);
      send(child.stdin, { id, method, params });
    }).finally(() => waiting.delete(id));
  await request("list", "tools/list", {});
  /** Gives the spans in which the server was at work. */
  const close = async (): Promise<Span[]> => {
    await once(child.stdin.end() && child, "close");
    return JSON.parse(readFileSync(`${socketPath}.spans`, "utf8"));
  };
  return { request, close };
}

const send = (to: Writable, message: object) => void to.write(`${stringifyJson({ jsonrpc: "2.0", ...message })}\n`);
const onMessages = (input: Readable, take: (message: Message) => void) =>
  createInterface({ input }).on("line", (line) => take(parseJson(line) as unknown as Message));
