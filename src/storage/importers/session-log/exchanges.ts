import { MESSAGE_SITE } from "../../../core/flows/message-site.ts";
import { qualified } from "../../../core/flows/servers.ts";
import { canonicalJson, type Json, type JsonObject, stringifyJson } from "../../../core/json/json.ts";
import { memberAt, objectAt, objectsAt, stringAt } from "../../../core/json/members.ts";
import { APPENDIX_MARKER } from "../../../core/sessions/appendix.ts";
import { type AgentCall, type Call, callKey, type Lookup, type ToolResult } from "../../../core/sessions/episode.ts";
import { failureOf, toolOf, toolResultOf } from "../../../core/sessions/mcp.ts";
import { lookupsIn } from "../../../core/sessions/read-appendix.ts";
import { ToolCatalog } from "../../../core/sessions/tool-catalog.ts";
import type { LogEntry } from "./entries.ts";
import type { LogTime, TrackedCall } from "./turns.ts";

type OnAnswer = (answer: JsonObject, at: LogTime) => void;

/** Pairs the JSON-RPC requests of one connection with their answers, and keeps what they say of tools and calls. */
export class Exchanges {
  readonly catalog = new ToolCatalog();
  readonly #awaited = new Map<string, OnAnswer>();
  readonly #calls = new Map<string, TrackedCall>();
  readonly #tasks = new Map<string, TrackedCall>();
  readonly #awaitingInput = new Map<string, TrackedCall>();
  /** The server's open requests. It numbers them itself, so the proxy's refusal of one can bear the id of a call. */
  readonly #asked = new Set<string>();
  #lastAnswered: TrackedCall | undefined;

  /** Takes one message. Returns the call, if it starts a new one of the agent's, or one of `MESSAGE_SITE`. */
  take(message: JsonObject, entry: LogEntry, at: LogTime): TrackedCall | undefined {
    const id = canonicalJson(message.id ?? null);
    if (message.method === undefined) {
      if (entry.from === "server") this.#answer(id, message, { ...at, ms: at.ms - (entry.waited_ms ?? 0) });
      else if (entry.from === "client" || (message.error && this.#asked.has(id))) this.#asked.delete(id);
      else this.#replaceAnswer(id, message, at);
    } else if (entry.from === "server") {
      this.#asked.add(id);
    } else if (entry.from === "client" && message.method === "tools/call") {
      return this.#call(id, message, entry.conversation ?? "", at);
    } else if (entry.from === "client" && message.method === "stretto/prompt") {
      const tracked = { call: { tool: MESSAGE_SITE, args: {}, id: stringifyJson(message.id ?? null) }, sent: at };
      this.#calls.set(id, tracked);
      return tracked;
    } else if (entry.from === "client") {
      this.#hostRequest(id, message, at);
    } else if (entry.from === "proxy") {
      this.#ownRequest(id, message, entry, at);
    }
    return undefined;
  }

  #answer(id: string, answer: JsonObject, at: LogTime): void {
    const onAnswer = this.#awaited.get(id);
    this.#awaited.delete(id);
    onAnswer?.(answer, at);
  }

  #call(id: string, request: JsonObject, conversation: string, at: LogTime): TrackedCall | undefined {
    const call: AgentCall | undefined = callIn(request);
    if (!call) return undefined;
    const isRetry = ["inputResponses", "requestState"].some((key) => memberAt(request, "params", key) !== undefined);
    const key = () => `${conversation} ${callKey(call)}`;
    const earlier = isRetry ? this.#awaitingInput.get(key()) : undefined;
    const tracked = earlier ?? { call: { ...call, sentMs: at.ms }, sent: at };
    if (earlier) this.#awaitingInput.delete(key());
    tracked.call.id = stringifyJson(request.id ?? null);
    tracked.ended = undefined;
    this.#calls.set(id, tracked);
    this.#awaited.set(id, (answer, at) => {
      const taskId = taskIdIn(answer.result);
      if (taskId !== undefined) {
        this.#tasks.set(taskId, tracked);
        this.#taskStatus(tracked, answer.result, at);
      } else if (stringAt(answer, "result", "resultType") === "input_required") {
        this.#awaitingInput.set(key(), tracked);
        tracked.ended = at;
      } else {
        this.#settle(tracked, resultIn(answer), at);
      }
    });
    return earlier ? undefined : tracked;
  }

  #hostRequest(id: string, { method, params }: JsonObject, at: LogTime): void {
    const task = this.#tasks.get(stringAt(params, "taskId") ?? "");
    this.#calls.delete(id);
    if (method === "tools/list") {
      this.#awaited.set(id, (answer, at) => this.#list(answer, at));
    } else if (method === "notifications/cancelled") {
      this.#cancel(canonicalJson(memberAt(params, "requestId") ?? null), at);
    } else if (task && method === "tasks/result") {
      this.#awaited.set(id, (answer, at) => this.#settle(task, resultIn(answer), at));
    } else if (task && method === "tasks/get") {
      this.#awaited.set(id, (answer, at) => this.#taskStatus(task, answer.result, at));
    } else if (task && method === "tasks/cancel") {
      task.ended ??= at;
    }
  }

  /** A host ignores an answer that comes after it has cancelled, so the agent never saw one. */
  #cancel(id: string, at: LogTime): void {
    const tracked = this.#calls.get(id);
    this.#awaited.delete(id);
    this.#calls.delete(id);
    if (tracked) tracked.ended ??= at;
  }

  #taskStatus(tracked: TrackedCall, task: Json | undefined, at: LogTime): void {
    const status = stringAt(task, "status");
    const outcome = objectAt(task);
    if (outcome && (outcome.result || outcome.error)) this.#settle(tracked, resultIn(outcome), at);
    else if (status === "failed" || status === "cancelled") tracked.ended ??= at;
  }

  #settle(tracked: TrackedCall, result: ToolResult, at: LogTime): void {
    if (tracked.call.result) return;
    tracked.call.result = result;
    tracked.call.answeredMs = at.ms;
    tracked.ended = at;
    this.#lastAnswered = tracked;
  }

  #ownRequest(id: string, request: JsonObject, entry: LogEntry, at: LogTime): void {
    const { for: carrierId, on, via, waited_ms = 0 } = entry;
    if (request.method === "tools/list") this.#awaited.set(id, (answer, at) => this.#list(answer, at));
    const call = request.method === "tools/call" ? callIn(request) : undefined;
    // Logs from before `for` name no carrier. There it is the call whose result was being held.
    const carrier = carrierId === undefined ? this.#lastAnswered : this.#calls.get(canonicalJson(carrierId));
    if (!call || !carrier || via !== undefined) return;
    const lookup: Lookup = { ...call, delivered: false, sentMs: at.ms - waited_ms };
    if (on !== undefined) Object.assign(lookup, { tool: qualified(on, call.tool), onSibling: true });
    carrier.call.lookups ??= [];
    carrier.call.lookups.push(lookup);
    this.#awaited.set(id, (answer, at) => {
      const isFinal = (stringAt(answer, "result", "resultType") ?? "complete") === "complete";
      if (isFinal) lookup.result = resultIn(answer);
      lookup.answeredMs = at.ms;
    });
  }

  /** What the proxy sent the host in place of the server's answer: that answer with lookups, or a refusal. */
  #replaceAnswer(id: string, answer: JsonObject, at: LogTime): void {
    const tracked = this.#calls.get(id);
    if (!tracked) return;
    const { call } = tracked;
    if (!call.result && resultIn(answer).failed) call.result = resultIn(answer);
    call.answeredMs = at.ms;
    tracked.ended = at;
    const texts = objectsAt(answer, "result", "content").map((block) => stringAt(block, "text") ?? "");
    const delivered = lookupsIn(texts.findLast((text) => text.includes(APPENDIX_MARKER)) ?? "");
    // Each host has its own name for another server's tool.
    const byContent = ({ args, result }: Lookup) => callKey({ tool: result?.text ?? "", args });
    const lookups = call.lookups ?? [];
    const keys = new Set(delivered.map(callKey));
    const contents = new Set(lookups.some(({ onSibling }) => onSibling) ? delivered.map(byContent) : []);
    for (const lookup of lookups) {
      lookup.delivered = lookup.onSibling ? contents.has(byContent(lookup)) : keys.has(callKey(lookup));
    }
  }

  /** The catalog takes each listing as it would a session, so the latest describes a tool. */
  #list(answer: JsonObject, at: LogTime): void {
    const tools = objectsAt(answer, "result", "tools").flatMap((entry) => toolOf(entry) ?? []);
    this.catalog.add({ id: "", steps: [], tools, startedUnixMs: at.order });
  }
}

function callIn({ params }: JsonObject): Call | undefined {
  const tool = stringAt(params, "name");
  return tool === undefined ? undefined : { tool, args: objectAt(params, "arguments") ?? {} };
}

function resultIn({ result, error }: JsonObject): ToolResult {
  return result === undefined || result === null ? failureOf(error) : toolResultOf(result);
}

/** The 2025-11-25 revision nests a task's handle; the later extension puts it in the result itself. */
function taskIdIn(result: Json | undefined): string | undefined {
  const isTask = stringAt(result, "resultType") === "task";
  return stringAt(result, "task", "taskId") ?? (isTask ? stringAt(result, "taskId") : undefined);
}
