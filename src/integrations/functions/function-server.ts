import { parseJson } from "../../core/json/json.ts";
import { objectAt } from "../../core/json/members.ts";
import { cancelledId, type Frame } from "../../mcp/frame.ts";
import { type Message, type Request, type RequestId, textOf } from "../../mcp/message.ts";
import { MemorySide } from "./memory-side.ts";
import type { CallTool } from "./types.ts";
import { failureResultOf, fromJson, mcpResultOf, type WrittenResult } from "./values.ts";

/** Makes a `callTool` function look like an MCP server to the proxy. */
export class FunctionServer {
  readonly side = new MemorySide((message, frame) => this.#receive(message, frame));
  readonly #callTool: CallTool<unknown>;
  readonly #tools: string;
  readonly #agentCalls = new Map<RequestId, Promise<WrittenResult>>();
  readonly #lookups = new Map<RequestId | undefined, AbortController>();

  /** @param tools the list of tools, as JSON text */
  constructor(callTool: CallTool<unknown>, tools: string) {
    this.#callTool = callTool;
    this.#tools = tools;
  }

  /** Says that the request with this id is the agent's own call, which is already running. */
  expect(id: RequestId, result: Promise<WrittenResult>): void {
    this.#agentCalls.set(id, result);
  }

  abortLookups(): void {
    for (const lookup of this.#lookups.values()) lookup.abort();
  }

  #receive(message: Message, frame: Frame): void {
    this.#lookups.get(cancelledId(frame, message))?.abort();
    if (message.kind !== "request") return;
    const answer = (result: string) => this.side.emit(`"id":${message.id},"result":${result}`);
    if (message.method === "tools/list") queueMicrotask(() => answer(`{"tools":${this.#tools}}`));
    else void this.#run(message, frame).then(({ json }) => answer(json));
  }

  async #run(request: Request, frame: Frame): Promise<WrittenResult> {
    const { id, params } = request;
    const running = this.#agentCalls.get(id);
    this.#agentCalls.delete(id);
    if (running) return running;
    const lookup = new AbortController();
    this.#lookups.set(id, lookup);
    const args = fromJson(objectAt(parseJson(frame.textAt(request, ["params"]) ?? "{}"), "arguments") ?? {});
    const result = await settled(started(this.#callTool, textOf(params.name) ?? "", args, lookup));
    this.#lookups.delete(id);
    return result;
  }
}

/** Starts a call. One that throws at once rejects like any other. */
export async function started<Value>(
  callTool: CallTool<Value>,
  name: string,
  args: Record<string, unknown>,
  { signal } = new AbortController(),
): Promise<Value> {
  return callTool(name, args, { signal });
}

/** A call's outcome as an MCP result, whether it returned or threw. */
export function settled(call: Promise<unknown>): Promise<WrittenResult> {
  return call.then(mcpResultOf, failureResultOf);
}
