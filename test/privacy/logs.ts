// Session logs made to order.
import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const SALT = "0123456789abcdef0123456789abcdef";
export const HASH = /^h_[0-9a-f]{12}$/;

export const said = (content: string, role = "user") => [{ from: "context", message: { role, content } }];

export function exchange(method: string, params: any, answer: any, id: any = 1) {
  return [
    { from: "client", message: { jsonrpc: "2.0", id, method, params } },
    { from: "server", message: { jsonrpc: "2.0", id, ...answer } },
  ];
}

export function call(name: string, args: any, result: any, more = {}) {
  const text = typeof result === "string" ? result : JSON.stringify(result);
  return exchange("tools/call", { name, arguments: args }, { result: { content: [{ type: "text", text }], ...more } });
}

export const listed = (tools: any[]) => exchange("tools/list", {}, { result: { tools } });

export const read = (name: string, properties: any, description = "") => ({
  name,
  description,
  inputSchema: { type: "object", properties, required: Object.keys(properties) },
  annotations: { readOnlyHint: true },
});

/** A log's records, a second apart, so that each call is a turn of its own. */
export function log(...entries: any[][]): any[] {
  const header = { stretto_mcp_log: 2, session: "s", started_unix_ms: 1, server_command: ["node", "shop.js"] };
  return [header, ...entries.flat().map((entry, index) => ({ t_ms: 1000 * index, ...entry }))];
}

export const linesOf = (records: any[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

export function write(path: string, content: string | Buffer | any[], daysOld = 0): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, Array.isArray(content) ? linesOf(content) : content);
  if (daysOld) age(path, daysOld);
  return path;
}

export function age(path: string, days: number): void {
  const time = new Date(Date.now() - days * 86_400_000);
  utimesSync(path, time, time);
}

export function writeLogs(folder: string, logs: any[][]): string {
  for (const [index, [header, ...entries]] of logs.entries()) {
    const session = `s${String(index).padStart(3, "0")}`;
    write(join(folder, `${session}.jsonl`), [{ ...header, session }, ...entries]);
  }
  return folder;
}

export const recordsIn = (path: string) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The files under a folder, by their paths from it. */
export function filesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => join(entry.parentPath, entry.name).slice(folder.length + 1))
    .sort();
}
