import type { Flow } from "../../src/core/flows/format.ts";
import { stringifyJson } from "../../src/core/json/json.ts";
import { type LearnOptions, learnFlow } from "../../src/core/learn/learn.ts";
import { NO_SPACE } from "../../src/core/predict/delivery.ts";
import type { Run } from "../../src/core/predict/run.ts";
import { Speculator, type SpeculatorOptions } from "../../src/core/predict/speculator.ts";
import type { AgentCall, Episode, Step } from "../../src/core/sessions/episode.ts";
import type { Tool } from "../../src/core/sessions/tool.ts";

export const read = (name: string, inputSchema?: any): Tool => ({
  name,
  inputSchema,
  annotations: { readOnlyHint: true },
});
export const write = (name: string): Tool => ({ name, annotations: { readOnlyHint: false } });

export const resultOf = (body: any) => ({ text: typeof body === "string" ? body : stringifyJson(body), failed: false });
export const call = (tool: string, args: any, body: any = "done"): AgentCall => ({
  tool,
  args,
  result: resultOf(body),
});

/** An episode from its parts: a string is the user speaking, a call is one turn, and a list is calls made together. */
export function episode(id: string | number, ...parts: (string | AgentCall | AgentCall[])[]): Episode {
  const steps = parts.map(
    (part): Step => (typeof part === "string" ? { kind: "user", text: part } : { kind: "calls", calls: [part].flat() }),
  );
  return { id: `session-${id}`, steps: [...steps, { kind: "reply", text: "Done." }] };
}

export const times = <Item>(count: number, make: (i: number) => Item): Item[] =>
  Array.from({ length: count }, (_, i) => make(i));

export const CLUB_TOOLS = [read("get_member"), read("get_loan"), read("get_book"), write("renew")];

/** A lending library. Member `mN` has the loans `LNa` and `LNb`, and each loan has one book. */
export function club(tool: string, { member, loan, book }: any): any {
  if (tool === "get_member")
    return { member, email: `${member}@example.com`, loans: ["a", "b"].map((x) => `L${member.slice(1)}${x}`) };
  if (tool === "get_loan") return { loan, book: `B${loan.slice(1)}` };
  return tool === "get_book" ? { book, title: `Title of ${book}` } : { loan, renewed: true };
}

export const clubCall = (tool: string, args: any) => call(tool, args, club(tool, args));

/** The agent reads the member, each loan, and each loan's book. */
export function clubVisit(i: number, ...said: string[]): Episode {
  return episode(
    i,
    ...said,
    clubCall("get_member", { member: `m${i}` }),
    ...["a", "b"].map((x) => clubCall("get_loan", { loan: `L${i}${x}` })),
    ...["a", "b"].map((x) => clubCall("get_book", { book: `B${i}${x}` })),
  );
}

export const flowFrom = (episodes: Episode[], tools: Tool[], options?: Partial<LearnOptions>): Flow =>
  learnFlow(episodes, { tools, ...options }).flow;

/** A speculator in front of a server that answers at once. */
export function serving(
  flow: Flow,
  tools: Tool[],
  server: (tool: string, args: any) => any,
  options?: Partial<SpeculatorOptions>,
) {
  const speculator = new Speculator(flow, { toolOf: (name) => tools.find((tool) => tool.name === name), ...options });
  const start = (tool: string, args: any, maxChars = 30_000) =>
    speculator.returned(speculator.called({ tool, args }), resultOf(server(tool, args)), {
      ...NO_SPACE,
      size: maxChars,
    });
  const play = (run: Run): string[] => {
    for (let { lookups } = run.decide(); lookups.length > 0; { lookups } = run.decide()) {
      for (const lookup of lookups) run.settle(lookup, resultOf(server(lookup.tool, lookup.args)));
    }
    return run.finish().delivered.map(({ offer }) => `${offer.tool} ${stringifyJson(offer.args)}`);
  };
  /** Makes one of the agent's calls, and returns the lookups that ride on it. */
  const ask = (tool: string, args: any, maxChars?: number) => play(start(tool, args, maxChars));
  /** Sends a message of the user's, and returns the lookups that ride on it. */
  const say = (text: string) => {
    speculator.hear("user", text);
    const run = speculator.prompted({ ...NO_SPACE, size: 30_000 });
    return run ? play(run) : [];
  };
  return { speculator, start, ask, say };
}
