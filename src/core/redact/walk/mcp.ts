import { isTooDeep } from "../../json/depth.ts";
import { canonicalJson, isJsonObject, isNumber, type Json, type JsonObject } from "../../json/json.ts";
import { objectsAt, stringAt } from "../../json/members.ts";
import { TooDeep } from "../../results/format.ts";
import { toolOf } from "../../sessions/mcp.ts";
import type { DataWalk } from "./data.ts";
import { ANYWHERE, childPlace } from "./visitor.ts";

const keys = (names: string) => new Set(names.split(" "));

// The protocol's own keys, by what they hold. Any other key, and all that is under it, is treated as data.
const STRUCTURE = keys(
  "params result error content contents resource resources resourceTemplates prompts messages roots task tasks ref " +
    "argument context completion annotations modelPreferences hints notifications",
);
const FIXED = keys(
  "method requestId progressToken type role mimeType level action mode status resultType stopReason model " +
    "isError code progress total size hasMore priority audience maxTokens temperature includeContext ttl ttlMs " +
    "pollInterval cacheScope",
);
const SENTENCES = keys("message reason description title statusMessage systemPrompt data");
const VALUES = keys(
  "name uri uriTemplate url value values logger taskId cursor nextCursor requestState requestedSchema createdAt " +
    "lastUpdatedAt lastModified inputResponses elicitationId structuredContent",
);
const MEDIA = keys("image audio image_url input_audio file document");
/** They describe the programs at either end, and no customer. */
const KEPT_METHODS = keys("initialize server/discover tools/list");
const KEPT_META = /^io\.modelcontextprotocol\/(?:protocolVersion|(?:client|server)(?:Info|Capabilities)|logLevel)$/;

export function mapMembers(object: JsonObject, map: (key: string, value: Json) => [string, Json] | undefined) {
  const members = Object.entries(object).map(([key, value]) => map(key, value));
  return Object.fromEntries(members.filter((member) => member !== undefined));
}

/** How a `text` member is read: as a result, or as something said. */
type TextKind = "result" | "message";

/** Walks the JSON-RPC messages of one connection. */
export class McpWalk {
  readonly #data: DataWalk;
  readonly #keptRequests = new Set<string>();

  constructor(data: DataWalk) {
    this.#data = data;
  }

  message(message: Json, from: string): Json {
    if (Array.isArray(message)) return message.map((item) => this.message(item, from));
    if (!isJsonObject(message)) return this.#data.tree(message);
    const method = stringAt(message, "method");
    const isKept = this.#isKept(message, method, from);
    if (isKept) this.declare(objectsAt(message, "result", "tools"));
    return mapMembers(message, (key, value) => {
      if (key === "jsonrpc" || key === "id") return [key, this.fixed(value)];
      if (isKept && (key === "params" || key === "result") && isJsonObject(value)) {
        if (isTooDeep(value)) throw new TooDeep();
        return [key, mapMembers(value, (name, member) => [name, name === "_meta" ? this.#meta(member) : member])];
      }
      const tool = method === "tools/call" && key === "params" ? stringAt(value, "name") : undefined;
      if (tool === undefined || !isJsonObject(value)) return this.#member(message, key, value, "result");
      this.#data.visitor.declared?.({ name: tool });
      const param = (name: string, member: Json) => this.#member(value, name, member, "result");
      return [key, mapMembers(value, (name, member) => (name === "name" ? [name, tool] : param(name, member)))];
    });
  }

  /** Any part of a message, such as a list of content blocks. */
  node(value: Json, kind: TextKind): Json {
    if (Array.isArray(value)) return value.map((item) => this.node(item, kind));
    if (typeof value === "string") return kind === "result" ? this.#data.text(value) : this.#data.message(value);
    if (!isJsonObject(value)) return this.#data.tree(value);
    const inner = value.isError === true || value.role !== undefined ? "message" : kind;
    return mapMembers(value, (key, member) => this.#member(value, key, member, inner));
  }

  /** Tells the visitor of a list of tools. */
  declare(entries: Json[]): void {
    for (const tool of entries.flatMap((entry) => toolOf(entry) ?? [])) this.#data.visitor.declared?.(tool);
  }

  /** A key that we do not know, with what it holds. */
  unknown(key: string, value: Json): [string, Json] {
    return [this.#data.visitor.key(key, ANYWHERE), this.#data.tree(value, childPlace(ANYWHERE, key))];
  }

  /** Our own ids and fixed words. */
  fixed(value: Json): Json {
    if (Array.isArray(value)) return value.map((item) => this.fixed(item));
    if (typeof value !== "string") return isJsonObject(value) ? this.#data.tree(value) : value;
    // Anything but printable ASCII may be a sentence: Chinese has no spaces to tell by.
    return /[^!-~]/.test(value) ? this.#data.message(value) : this.#data.visitor.label(value);
  }

  #isKept(message: JsonObject, method: string | undefined, from: string): boolean {
    const id = canonicalJson(message.id ?? null);
    // The server's requests and the client's answers have ids of their own.
    if (method === undefined) return from !== "client" && this.#keptRequests.has(id);
    if (from === "server") return false;
    if (KEPT_METHODS.has(method)) this.#keptRequests.add(id);
    else this.#keptRequests.delete(id);
    return KEPT_METHODS.has(method);
  }

  #member(parent: JsonObject, key: string, value: Json, kind: TextKind): [string, Json] | undefined {
    const type = stringAt(parent, "type") ?? "";
    if (key === "blob" || key === "icons" || (MEDIA.has(type) && ["data", "source", type].includes(key))) {
      this.#data.visitor.dropped?.(key === "blob" ? "blobs" : "images and other media");
      return typeof value === "string" ? [key, ""] : undefined;
    }
    if (key === "_meta") return [key, this.#meta(value)];
    if (key === "arguments" && isJsonObject(value)) return [key, this.#data.args(value)];
    if (key === "structuredContent" && isJsonObject(value)) return [key, this.#structured(parent, value, kind)];
    if (key === "inputRequests" && isJsonObject(value)) {
      return [
        key,
        mapMembers(value, (name, request) => [this.#data.visitor.key(name, ANYWHERE), this.node(request, "message")]),
      ];
    }
    // The answer to an elicitation is the user's own data, whatever its keys are.
    if (key === "content" && parent.action !== undefined) return [key, this.#data.tree(value)];
    if (key === "text" || STRUCTURE.has(key)) return [key, this.node(value, key === "error" ? "message" : kind)];
    if (FIXED.has(key)) return [key, this.fixed(value)];
    if (SENTENCES.has(key) && typeof value === "string") return [key, this.#data.message(value)];
    return SENTENCES.has(key) || VALUES.has(key) ? [key, this.#data.tree(value)] : this.unknown(key, value);
  }

  /** A server may wrap its text in an object to satisfy an output schema. Both must stay the same text. */
  #structured(result: JsonObject, structured: JsonObject, kind: TextKind): Json {
    const texts = objectsAt(result, "content").map((block) => block.text);
    const repeats = (value: Json) => typeof value === "string" && texts.includes(value);
    if (!Object.values(structured).some(repeats)) return this.#data.tree(structured);
    return mapMembers(structured, (key, value) =>
      repeats(value) ? [this.#data.visitor.key(key, ANYWHERE), this.node(value, kind)] : this.unknown(key, value),
    );
  }

  /** Hosts put the same user's or device's id in every session, so being shared does not make a string safe here. */
  #meta(value: Json): Json {
    const { visitor } = this.#data;
    if (Array.isArray(value)) return value.map((item) => this.#meta(item));
    if (!isJsonObject(value))
      return typeof value === "string" || isNumber(value) ? visitor.opaque(String(value)) : value;
    return mapMembers(value, (key, member) => {
      if (KEPT_META.test(key)) return [key, member];
      if (key === "progressToken") return [key, this.fixed(member)];
      if (key.startsWith("io.modelcontextprotocol/")) return [key, this.node(member, "message")];
      return [visitor.key(key, ANYWHERE), this.#meta(member)];
    });
  }
}
