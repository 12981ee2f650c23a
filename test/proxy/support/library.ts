// A lending library whose agent reads a member, then each of the member's loans, then each loan's book.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { learnFlow } from "../../../src/core/learn/learn.ts";
import type { Episode } from "../../../src/core/sessions/episode.ts";
import { successOf } from "../../support/calls.ts";
import { scratch } from "../../support/programs.ts";
import { type Peer, textResult } from "./peer.ts";
import { memoryRig } from "./rig.ts";

const tool = (name: string, readOnlyHint: boolean) => ({
  name,
  inputSchema: { type: "object" },
  annotations: { readOnlyHint },
});
export const TOOLS = [tool("get_member", true), tool("get_loan", true), tool("get_book", true), tool("renew", false)];

export function dataFor(name: string, { id }: any): object {
  if (name === "get_member") return { loans: [`loan-${id}-a`, `loan-${id}-b`] };
  return name === "get_loan" ? { book: `book-of-${id}` } : { note: `${name} done for ${id}` };
}

function episode(n: number): Episode {
  const loans = [`loan-m${n}-a`, `loan-m${n}-b`];
  const calls = [
    ["get_member", `m${n}`],
    ...loans.map((id) => ["get_loan", id]),
    ...loans.map((id) => ["get_book", `book-of-${id}`]),
  ];
  const steps = calls.map(([name, id]) => ({
    kind: "calls" as const,
    calls: [{ tool: name, args: { id }, result: { text: JSON.stringify(dataFor(name, { id })), failed: false } }],
  }));
  return { id: `e${n}`, steps };
}

export const FLOW = learnFlow(
  Array.from({ length: 12 }, (_, n) => episode(n)),
  { tools: TOOLS },
).flow;

export function flowFile(edit?: (flow: any) => void, path = join(scratch(), "library.flow.json")): string {
  const flow = structuredClone(FLOW);
  edit?.(flow);
  writeFileSync(path, JSON.stringify(flow));
  return path;
}

export const isOurs = ({ id }: any) => String(id).startsWith("stretto-");
export const lookupsAt = (server: Peer) =>
  server.messages.filter((message) => isOurs(message) && message.method === "tools/call");

/** The headings of the block that was added to an answer, as `tool id`, sorted. */
export function delivered(answer: any): string[] {
  const block = successOf(answer).content.find(({ text }: any) => text?.startsWith("--- Also"));
  return [...(block?.text ?? "").matchAll(/^(\w+) \{"id":"?(.*?)"?\}:$/gm)]
    .map(([, name, id]) => `${name} ${id}`)
    .sort();
}

export const loansOf = (member: string) => ["a", "b"].map((letter) => `get_loan loan-${member}-${letter}`);
export const chainOf = (member: string) =>
  [...loansOf(member), ...["a", "b"].map((letter) => `get_book book-of-loan-${member}-${letter}`)].sort();

export interface Script {
  tools?: object[];
  /** Sees each message first. It gives a result, `SILENCE` for no answer, or undefined for the usual one. */
  answer?(message: any, server: Peer): unknown;
  client?: string;
  /** How far the host's opening goes. */
  opening?: "listed" | "initialized" | "none";
  shared?: boolean;
}

export const SILENCE = Symbol("no answer");

export const call = (id: unknown, name: string, of: string) => ({
  id,
  method: "tools/call",
  params: { name, arguments: { id: of } },
});
export const silentOn = (ending: string) => (message: any) =>
  message.params?.arguments?.id?.endsWith(ending) ? SILENCE : undefined;

export async function playLibrary({ host, server }: { host: Peer; server: Peer }, script: Script = {}): Promise<any> {
  const { tools = TOOLS, client = "test", opening = "listed" } = script;
  server.onMessage = (message) => {
    const { id, method, params } = message;
    if (id === undefined || !method) return;
    const usual =
      method === "tools/call"
        ? textResult(dataFor(params.name, params.arguments))
        : method === "tools/list"
          ? { tools }
          : {};
    const result = script.answer?.(message, server) ?? usual;
    if (result !== SILENCE) server.send({ id, result });
  };
  if (opening === "none") return;
  await host.request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: client } });
  host.send({ method: "notifications/initialized" });
  return opening === "listed" ? (await host.request("tools/list")).result.tools : undefined;
}

/** A session that serves the library's flow. The deadline is far off unless a flag says otherwise. */
export async function served(flags: string[] = [], script: Script = {}) {
  const rig = await memoryRig(["--flow", flowFile(), "--flow-deadline", "60000", ...flags], script);
  const listed = await playLibrary(rig, script);
  return { ...rig, listed, member: (id: string, meta?: object) => rig.host.call("get_member", { id }, meta) };
}
