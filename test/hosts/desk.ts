// The help desk of desk-server.mjs, and a flow for it.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/programs.ts";
import type { User } from "./user.ts";

export const ticketsOf = (user: string) => ({ tool: "tickets", args: { user } });
export const textOfTicket = (user: string, number = 1) => `The text of T-${user}-${number}`;

export function deskServer(user: User, { length = 0, meta = {} } = {}) {
  const args = [
    join(ROOT, "test/hosts/desk-server.mjs"),
    join(user.home, "calls.txt"),
    `${length}`,
    JSON.stringify(meta),
  ];
  return { command: process.execPath, args };
}

/** The calls that have reached the server since the last time, as `tool argument`. */
export function takeCalls(user: User): string[] {
  const file = join(user.home, "calls.txt");
  const calls = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
  rmSync(file, { force: true });
  return calls;
}

/** Writes chats in which an agent reads both tickets of each user, and returns the arguments that learn from them. */
export function deskLessons(user: User): string[] {
  const exchange = (id: string, name: string, args: object, data: object) => [
    { role: "assistant", tool_calls: [{ id, function: { name, arguments: JSON.stringify(args) } }] },
    { role: "tool", tool_call_id: id, content: JSON.stringify(data) },
  ];
  const chats = Array.from({ length: 8 }, (_, i) => {
    const tickets = [`T-u${i}-1`, `T-u${i}-2`];
    const messages = [
      { role: "user", content: `tickets of u${i}` },
      ...exchange("list", "tickets", { user: `u${i}` }, { tickets }),
      ...tickets.flatMap((id) => exchange(id, "ticket", { id }, { text: `The text of ${id}` })),
      { role: "assistant", content: "Done." },
    ];
    return JSON.stringify({ messages });
  });
  const tools = ["tickets", "ticket"].map((name) => ({ name, annotations: { readOnlyHint: true } }));
  return [
    "--sessions",
    user.write("chats.jsonl", chats.join("\n")),
    "--tools",
    user.write("tools.json", JSON.stringify({ tools })),
  ];
}
