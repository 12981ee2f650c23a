// Deals a domain's tools over three servers, and learns the flows that they could serve.
import { lookupsOf } from "../../src/core/flows/bindings.ts";
import type { Flow } from "../../src/core/flows/format.ts";
import { qualified, shareName } from "../../src/core/flows/servers.ts";
import { learnFlow } from "../../src/core/learn/learn.ts";
import { replaySetup } from "../../src/core/replay/setup.ts";
import type { Episode, Step } from "../../src/core/sessions/episode.ts";
import type { Tool } from "../../src/core/sessions/tool.ts";
import { sumOf } from "../../src/util/collections.ts";
import { readDomain } from "../../test/rollout/corpus.ts";

const SERVERS = ["a", "b", "c"];

export type Domain = Awaited<ReturnType<typeof dealDomain>>;

/** `limit` is the most test episodes to take. */
export async function dealDomain(name: string, folder: string, limit: number) {
  const { train, test, tools } = await readDomain(folder);
  const whole = learnFlow(train, { tools }).flow;
  const { serverOf, crossing } = dealt(whole, tools);
  const toolsOf = (server: string) => tools.filter(({ name }) => serverOf(name) === server);
  const named = (tool: string) => qualified(serverOf(tool), tool);
  const across = learnFlow(
    train.map((episode) => withTools(episode, named)),
    {
      tools: tools.map((tool) => ({ ...tool, name: named(tool.name) })),
      servers: SERVERS,
      shares: SERVERS.flatMap((from) => SERVERS.flatMap((to) => (from === to ? [] : shareName(from, to)))),
    },
  ).flow;
  const separate = (server: string) => {
    const seen = train.map((episode) => withTools(episode, (tool) => (serverOf(tool) === server ? tool : undefined)));
    return learnFlow(seen, { tools: toolsOf(server) }).flow;
  };
  const { recordings, options } = replaySetup(whole, test, { tools });
  return {
    name,
    crossing,
    recordings: recordings.slice(0, limit),
    results: options.results,
    one: [{ name: "all", tools, flow: whole }],
    across: SERVERS.map((name) => ({ name, tools: toolsOf(name), flow: across })),
    separate: () => SERVERS.map((name) => ({ name, tools: toolsOf(name), flow: separate(name) })),
  };
}

/** Puts each tool where it parts the most of the flow's used lookups from their sites, the busiest tool first. */
function dealt(flow: Flow, tools: Tool[]) {
  const links = lookupsOf(flow).map(({ site, lookup }) => ({
    ends: [site, lookup.tool],
    used: (lookup.with_conversation ?? lookup.without_conversation)?.used ?? 0,
  }));
  const weightOf = (fits: (ends: string[]) => boolean) => sumOf(links, ({ ends, used }) => (fits(ends) ? used : 0));
  const busyness = (tool: string) => weightOf((ends) => ends.includes(tool));
  const placed = new Map<string, string>();
  for (const { name } of tools.toSorted((a, b) => busyness(b.name) - busyness(a.name))) {
    const kept = (server: string) =>
      weightOf((ends) => ends.includes(name) && ends.some((end) => placed.get(end) === server));
    const size = (server: string) => [...placed.values()].filter((other) => other === server).length;
    placed.set(name, SERVERS.toSorted((a, b) => kept(a) - kept(b) || size(a) - size(b))[0]);
  }
  const serverOf = (tool: string) => placed.get(tool) ?? SERVERS[0];
  return { serverOf, crossing: weightOf(([site, tool]) => serverOf(site) !== serverOf(tool)) / weightOf(() => true) };
}

/** The episode with each tool renamed, and without the calls of those that get no name. */
function withTools(episode: Episode, rename: (tool: string) => string | undefined): Episode {
  const steps = episode.steps.flatMap((step): Step[] => {
    if (step.kind !== "calls") return [step];
    const calls = step.calls.flatMap((call) => {
      const tool = rename(call.tool);
      return tool === undefined ? [] : { ...call, tool };
    });
    return calls.length > 0 ? [{ ...step, calls }] : [];
  });
  return { ...episode, steps, tools: undefined };
}
