import { hc, type InferResponseType } from "hono/client";
import type { Api } from "../../src/apps/console/app.ts";

export class ApiError extends Error {
  /** 0 when there was no answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The console's routes, typed by the server's own code. Call them through `send` or `useApi`. */
export const api = hc<Api>("/api", { fetch: fetchOrThrow });

export type Answer<Call> = InferResponseType<Call, 200>;
export type RouteInput = { param?: Record<string, string | undefined>; query?: object; json?: object } | undefined;
export type Route<Input, Data> = (input: Input) => Promise<{ status: number; json(): Promise<Data> }>;

/** Calls a route, and gives its answer. */
export async function send<Input extends RouteInput, Data>(
  route: Route<Input, Data>,
  input: NoInfer<Input>,
): Promise<Data> {
  // Hono's client puts parameters into the path as they are, and a session's id holds a slash.
  const param = Object.entries(input?.param ?? {}).map(([name, value = ""]) => [name, encodeURIComponent(value)]);
  return (await route({ ...input, param: Object.fromEntries(param) })).json();
}

async function fetchOrThrow(url: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch(() => {
    throw new ApiError(0, "The console does not answer. Check that `stretto-console` is still running.");
  });
  if (response.status === 204) return Response.json(null);
  if (response.status < 400) return response;
  const body: { error?: string } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, body.error ?? `The console answered with status ${response.status}.`);
}

export type Section = "sessions" | "flows" | "servers" | "jobs" | "trash";

/** The path of one thing's page. */
export const pathTo = (section: Section, id: string): string => `/${section}/${encodeURIComponent(id)}`;

export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}
