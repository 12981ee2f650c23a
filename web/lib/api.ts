export class ApiError extends Error {
  /** 0 when there was no answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export type Section = "sessions" | "flows" | "servers" | "jobs" | "trash";

/** The path of one thing, both as a page and under /api. */
export const pathTo = (section: Section, id: string): string => `/${section}/${encodeURIComponent(id)}`;

export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export async function get<Data>(path: string): Promise<Data> {
  return (await request(path)).json();
}

/** Gives `known` back when the server has nothing newer. */
export async function getIfChanged<Data extends { revision: string }>(path: string, known?: Data): Promise<Data> {
  const response = await request(path, { headers: known && { "if-none-match": known.revision } });
  return known && response.status === 304 ? known : response.json();
}

export async function send<Data = unknown>(method: "POST" | "PUT" | "DELETE", path: string, body = {}): Promise<Data> {
  const response = await request(path, {
    method,
    ...(method !== "DELETE" && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) }),
  });
  return JSON.parse((await response.text()) || "null");
}

async function request(path: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(`/api${path}`, init).catch(() => {
    throw new ApiError(0, "The console does not answer. Check that `stretto-console` is still running.");
  });
  if (response.status < 400) return response;
  const body: { error?: string } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, body.error ?? `The console answered with status ${response.status}.`);
}
