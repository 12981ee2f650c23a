// From 2026-07-28 on, a request repeats parts of its body in headers, for gateways to route by.
import { type Fields, fieldsOf, isFields, type Notification, type Request, textOf } from "../message.ts";
import { statelessRevision } from "../revision.ts";
import type { Headers } from "./client.ts";

export const VERSION_HEADER = "mcp-protocol-version";
export const SESSION_HEADER = "mcp-session-id";
export const PARAM_HEADER_PREFIX = "mcp-param-";
export const HEADER_MISMATCH = -32020;
export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

const MARK = "x-mcp-header";
const MAX_SCHEMA_LEVELS = 256;
const MIRRORED_TYPES = ["string", "integer", "boolean"];
/** Keywords whose values are data, in which a key named like the mark means nothing. */
const DATA_KEYWORDS = ["default", "const", "enum", "examples"];
const BASE64_WRAPPED = /^=\?base64\?(.*)\?=$/s;
const NAME_PARAMS = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
  ["tasks/get", "taskId"],
  ["tasks/update", "taskId"],
  ["tasks/cancel", "taskId"],
]);

/** Header mismatch, missing capability and unsupported version: errors that only a stateless server gives. */
export function isStatelessError(error: Fields | undefined): boolean {
  return error?.code === HEADER_MISMATCH || error?.code === -32021 || error?.code === -32022;
}

export function encodeHeaderValue(value: string): string {
  const plain = /^[!-~](?:[ -~]*[!-~])?$/.test(value) && !BASE64_WRAPPED.test(value);
  return plain ? value : `=?base64?${Buffer.from(value).toString("base64")}?=`;
}

export function decodeHeaderValue(value: string): string {
  const wrapped = BASE64_WRAPPED.exec(value)?.[1];
  return wrapped === undefined ? value : Buffer.from(wrapped, "base64").toString();
}

/** The headers that every stateless request carries. */
export function standardHeaders({ method, params }: Request | Notification): Headers {
  const name = textOf(params[NAME_PARAMS.get(method) ?? ""]);
  return {
    [VERSION_HEADER]: statelessRevision(params) ?? "",
    "mcp-method": method,
    ...(name !== undefined && { "mcp-name": encodeHeaderValue(name) }),
  };
}

/** An argument that a tool wants in a header too. */
export interface Mark {
  header: string;
  path: string[];
}

/** The marks in a tool's input schema, or undefined if one breaks the rules, which makes the tool unusable. */
export function marksOf(inputSchema: unknown): Mark[] | undefined {
  const marks: Mark[] = [];
  // `path` is undefined once the way down has passed through anything but `properties`.
  const isValid = (schema: unknown, path: string[] | undefined, level: number): boolean => {
    if (typeof schema !== "object" || schema === null || level > MAX_SCHEMA_LEVELS) return true;
    return Object.entries(schema).every(([keyword, value]) => {
      if (keyword === MARK) {
        const header = PARAM_HEADER_PREFIX + String(value).toLowerCase();
        const named = typeof value === "string" && HEADER_NAME.test(value);
        const types = [fieldsOf(schema).type].flat().filter((type) => type !== "null");
        const typed = types.length > 0 && types.every((type) => MIRRORED_TYPES.includes(String(type)));
        if (!path?.length || !named || !typed || marks.some((mark) => mark.header === header)) return false;
        marks.push({ header, path });
        return true;
      }
      if (keyword !== "properties") return DATA_KEYWORDS.includes(keyword) || isValid(value, undefined, level + 1);
      return Object.entries(fieldsOf(value)).every(([name, inner]) =>
        isValid(inner, path && [...path, name], level + 1),
      );
    });
  };
  return isValid(inputSchema, [], 0) ? marks : undefined;
}

/** The headers for a call's marked arguments. */
export function paramHeaders(marks: Mark[], args: unknown): Headers {
  const headers: Headers = {};
  for (const { header, path } of marks) {
    const value = path.reduce((at, key) => (isFields(at) ? at[key] : undefined), args);
    if (["string", "number", "boolean"].includes(typeof value)) headers[header] = encodeHeaderValue(String(value));
  }
  return headers;
}
