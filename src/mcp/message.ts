/** A request's id as JSON text, so that `1` and `"1"` differ and a large integer keeps its digits. */
export type RequestId = string;

/** Parsed JSON of unknown shape. Its numbers may be rounded, so it is for reading and never for sending on. */
export type Fields = Record<string, unknown>;

export interface Request {
  kind: "request";
  id: RequestId;
  method: string;
  params: Fields;
}

export interface Notification {
  kind: "notification";
  method: string;
  params: Fields;
}

export interface Response {
  kind: "response";
  id: RequestId;
  /** Absent on an error. */
  result?: Fields;
  error?: Fields;
}

export type Message = Request | Notification | Response;

export const CANCELLED = "notifications/cancelled";
export const INITIALIZED = "notifications/initialized";
export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value if it is an object, and an empty one otherwise. */
export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}
