// The lending library again, whose members now say who they are.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { learnFlow } from "../../../src/core/learn/learn.ts";
import type { Episode } from "../../../src/core/sessions/episode.ts";
import { call, episode, times } from "../../support/episodes.ts";
import { scratch } from "../../support/programs.ts";
import { dataFor, delivered, TOOLS } from "./library.ts";
import type { Peer } from "./peer.ts";

const made = (tool: string, id: string) => call(tool, { id }, dataFor(tool, { id }));

export const greeting = (member: string) => `Hello, my card is ${member} and I want to see my loans.`;

function visit(n: number) {
  const member = `m${100 + n}`;
  const loans = [`loan-${member}-a`, `loan-${member}-b`];
  const books = loans.map((id) => made("get_book", `book-of-${id}`));
  return episode(n, greeting(member), made("get_member", member), ...loans.map((id) => made("get_loan", id)), ...books);
}

/** The member names a loan too, which the agent reads only once it has found the member. */
function question(n: number) {
  const [member, loan] = [`m${200 + n}`, `L${7000 + n}`];
  const message = `Hello, my card is ${member} and when is loan ${loan} due?`;
  return episode(n, message, call("get_member", { id: member }, { name: "N" }), call("get_loan", { id: loan }, {}));
}

const learned = (episodes: Episode[]) => learnFlow(episodes, { tools: TOOLS, onPrompt: true }).flow;
export const VISITS = times(12, visit);
export const PROMPT_FLOW = learned(VISITS);
export const GUARDED_FLOW = learned(times(12, question));

export function promptFlowFile(flow = PROMPT_FLOW, path = join(scratch(), "library.flow.json")): string {
  writeFileSync(path, JSON.stringify(flow));
  return path;
}

/** Hands a message over, and gives the lookups on it as `tool id`, sorted. */
export async function say(host: Peer, text: string, _meta?: object): Promise<string[]> {
  return delivered(await host.request("stretto/prompt", { text, _meta }));
}
