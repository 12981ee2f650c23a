import { APPENDIX_MARKER } from "../episode/appendix.ts";
import type { Json, JsonObject } from "../episode/json.ts";
import { toolResultOf } from "../episode/mcp.ts";
import { listAt, numberAt, stringAt } from "../episode/members.ts";
import { lookupsIn } from "../episode/read-appendix.ts";
import type { Options } from "../proxy/options.ts";
import { type Session, startSession } from "../proxy/session.ts";
import { loadSettings, type Settings } from "../proxy/settings.ts";
import { expandPath } from "../store/home.ts";
import { checkedFlow, checkedNumber, checkedTools } from "./checks.ts";
import { FunctionServer, settled, started } from "./function-server.ts";
import { MemoryContext } from "./memory-context.ts";
import { MemorySide } from "./memory-side.ts";
import type { CallTool, ToolOutcome, ToolSession, WrapOptions } from "./types.ts";
import { fromJson, toJson } from "./values.ts";

let sessionCount = 0;

/**
 * Starts one conversation with your tools. It is the proxy itself, run in this process: it writes the same logs, and
 * makes the same lookups under the same rule on reads.
 */
export async function wrapCallTool<Value>(
  callTool: CallTool<Value>,
  options: WrapOptions,
): Promise<ToolSession<Value>> {
  const server = new FunctionServer(callTool, toJson(checkedTools(options.tools)));
  const context = new MemoryContext();
  const host = new Host(server, { ...(await settingsOf(options)), openContext: () => context });
  return {
    async callTool(name, args = {}) {
      const params = { name, arguments: toJson(args) };
      await host.ready();
      const value = started(callTool, name, args);
      const result = settled(value);
      const answer = await host.ask("tools/call", params, result);
      return outcomeOf(await value, await result, answer);
    },
    hear: (role, content) => context.add({ role, content }),
    endTurn: () => context.add({ event: "turn" }),
    close: () => host.close(),
  };
}

async function settingsOf({ record, flow, shadow, holdout, threshold, deadlineMs, maxChars }: WrapOptions) {
  const options: Options = {
    command: [],
    record: record === undefined ? undefined : expandPath(record),
    // The proxy calls a flow by this name in its warnings.
    flow: flow === undefined ? undefined : "the flow",
    flowDecider: "reach",
    flowDelivery: "text",
    flowShadow: shadow,
    flowHoldout: checkedNumber("holdout", holdout, 0, 1),
    flowThreshold: checkedNumber("threshold", threshold, 0, 1),
    flowDeadline: checkedNumber("deadlineMs", deadlineMs),
    flowMaxChars: checkedNumber("maxChars", maxChars),
  };
  return loadSettings(options, flow === undefined ? undefined : checkedFlow(flow));
}

function outcomeOf<Value>(value: Value, own: JsonObject, answer: Json): ToolOutcome<Value> {
  const added = listAt(answer, "result", "content")?.[listAt(own, "content")?.length ?? 0];
  const block = stringAt(added, "text") ?? "";
  const { text } = toolResultOf(own);
  if (!block.startsWith(APPENDIX_MARKER)) return { value, text, lookups: [] };
  const lookups = lookupsIn(block).map(({ tool, args, result }) => ({
    name: tool,
    args: fromJson(args),
    text: result?.text ?? "",
  }));
  return { value, text: `${text}\n${block}`, lookups };
}

/** Plays the MCP host in front of the proxy. */
class Host {
  readonly #server: FunctionServer;
  readonly #waiting = new Map<number | undefined, (answer: Json) => void>();
  readonly #side = new MemorySide((answer) => this.#waiting.get(numberAt(answer, "id"))?.(answer));
  readonly #session: Session;
  #requests = 0;
  #listed: Promise<Json> | undefined;
  #closed = false;

  constructor(server: FunctionServer, settings: Settings) {
    this.#server = server;
    this.#session = startSession(this.#side, server.side, settings, ++sessionCount);
  }

  /** Puts the tool list in the log, at the first call, so that a session without calls leaves no file. */
  ready(): Promise<unknown> {
    this.#listed ??= this.ask("tools/list", {});
    return this.#listed;
  }

  /** Never rejects. `running` is the call's own result, for the server to answer with. */
  async ask(method: string, params: JsonObject, running?: Promise<JsonObject>): Promise<Json> {
    if (this.#closed) return null;
    const id = ++this.#requests;
    if (running) this.#server.expect(id, running);
    const answer = await new Promise<Json>((resolve) => {
      this.#waiting.set(id, resolve);
      this.#side.emit({ id, method, params });
    });
    this.#waiting.delete(id);
    return answer;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#session.stop();
    this.#server.abortLookups();
    await this.#session.done;
  }
}
