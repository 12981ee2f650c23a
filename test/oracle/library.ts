// Sessions at a lending library. After listing a shelf the agent opens its first book, or does not: only the parity of
// the ticket in the request tells, which a flow cannot learn and a stand-in can read.
import { folderOf, jsonLines } from "../support/sessions.ts";
import type { Mind } from "./stand-in.ts";

/** Every value and message holds this, so that a test can search files for any of them. */
export const PRIVATE = "private";

const read = (name: string) => ({ name, description: `About ${name}.`, annotations: { readOnlyHint: true } });
export const TOOLS = [read("ping"), read("list_shelf"), read("open_book"), { name: "lend" }];

/** Longer than any limit, with a two-unit character across every even and every odd offset. */
const PADDING = ` ${PRIVATE} ${"😀😀a".repeat(400)}`;

export const request = (ticket: number) => `Ticket ${ticket}.${PADDING}`;

export function resultOf(tool: string, args: any): unknown {
  const book = (place: string) => ({ id: `${args.shelf}-${place}`, title: `${PRIVATE} title ${place}` });
  if (tool === "list_shelf") return { first: book("a").id, books: [book("a"), book("b")] };
  return { about: PADDING };
}

function session(ticket: number, chatty: boolean) {
  const shelf = `${PRIVATE}${ticket}`;
  let calls = 0;
  const call = (name: string, args: object) => [
    { role: "assistant", tool_calls: [{ id: `c${++calls}`, function: { name, arguments: JSON.stringify(args) } }] },
    { role: "tool", tool_call_id: `c${calls}`, content: JSON.stringify(resultOf(name, args)) },
  ];
  const exchange = (agent: string, user: string) => [
    { role: "assistant", content: PADDING + agent },
    { role: "user", content: user + PADDING },
  ];
  const messages = [
    { role: "user", content: request(ticket) },
    ...Array.from({ length: chatty ? 7 : 0 }, (_, n) => [
      ...exchange("", `Hm ${n}.`),
      ...[0, 1, 2].flatMap((m) => call("ping", { note: `${shelf} ${n} ${m}${PADDING.slice(0, 300).toWellFormed()}` })),
    ]).flat(),
    ...call("list_shelf", { shelf }),
    ...(ticket % 2 ? call("open_book", { id: `${shelf}-a` }) : []),
    ...exchange(` Lend ${shelf}-${ticket === 4 ? "b" : "a"}?`, ticket === 6 ? "Not sure." : "Yes."),
    ...call("lend", { id: `${shelf}-a`, term: ticket % 3 ? "week" : "month" }),
    { role: "assistant", content: "Done." },
  ];
  return { id: `s${ticket}`, task: `t${ticket}`, messages };
}

/** A folder with sessions.jsonl and tools.json. The first session is long enough to reach every limit. */
export const libraryFolder = () =>
  folderOf({
    "sessions.jsonl": jsonLines(Array.from({ length: 24 }, (_, n) => session(n + 1, n === 0))),
    "tools.json": JSON.stringify({ tools: TOOLS }),
  });

export const INPUTS = ["--sessions", "sessions.jsonl", "--tools", "tools.json"];

/** Knows whether the book is opened, that "Yes" agrees, and that the first record and a week are meant. */
export const librarian: Mind = (state, name) => {
  if (name === "confirmed") return Number(state.customer_replied?.startsWith("Yes") ?? false);
  if (name === "argument") return { record_1: 1, week: 1 };
  if (name !== "next_step") return undefined;
  const opens =
    /^Ticket \d*[13579]\./.test(state.customer_request) && state.latest_results?.at(-1).tool === "list_shelf";
  return opens ? { open_book: 1 } : { reply: 1 };
};
