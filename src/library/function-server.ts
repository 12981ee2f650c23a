import { causeOf } from "../base/errors.ts";
import { type Json, type JsonObject, stringifyJson } from "../episode/json.ts";
import { memberAt, objectAt, stringAt } from "../episode/members.ts";
import { CANCELLED } from "../mcp/message.ts";
import { MemorySide } from "./memory-side.ts";
import type { CallTool } from "./types.ts";
import { fromJson, mcpResultOf, textResult } from "./values.ts";

/** Makes a `callTool` function look like an MCP server to the proxy. */
export class FunctionServer {
  readonly side = new MemorySide((request) => this.#receive(request));
  readonly #callTool: CallTool<unknown>;
  readonly #tools: Json;
  readonly #agentCalls = new Map<string, Promise<JsonObject>>();
  readonly #lookups = new Map<string, AbortController>();

  constructor(callTool: CallTool<unknown>, tools: Json) {
    this.#callTool = callTool;
    this.#tools = tools;
  }

  /** Says that the request with this id is the agent's own call, which is already running. */
  expect(id: number, result: Promise<JsonObject>): void {
    this.#agentCalls.set(String(id), result);
  }

  abortLookups(): void {
    for (const lookup of this.#lookups.values()) lookup.abort();
  }

  #receive(request: Json): void {
    const method = stringAt(request, "method");
    const id = memberAt(request, "id") ?? null;
    const answer = (result: JsonObject) => this.side.emit({ id, result });
    if (method === "tools/list") queueMicrotask(() => answer({ tools: this.#tools }));
    if (method === "tools/call") void this.#run(stringifyJson(id), request).then(answer);
    if (method === CANCELLED)
      this.#lookups.get(stringifyJson(memberAt(request, "params", "requestId") ?? null))?.abort();
  }

  async #run(id: string, request: Json): Promise<JsonObject> {
    const running = this.#agentCalls.get(id);
    this.#agentCalls.delete(id);
    if (running) return running;
    const lookup = new AbortController();
    this.#lookups.set(id, lookup);
    const args = fromJson(objectAt(request, "params", "arguments") ?? {});
    const result = await settled(started(this.#callTool, stringAt(request, "params", "name") ?? "", args, lookup));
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
export function settled(call: Promise<unknown>): Promise<JsonObject> {
  return call.then(mcpResultOf, (error) => ({ ...textResult(causeOf(error)), isError: true }));
}
