import { stringifyJson } from "../../src/core/json/json.ts";
import type { Episode } from "../../src/core/sessions/episode.ts";
import { LIMITS, moments, siteState } from "../../src/integrations/system-one/model/state.ts";
import { hashText, seededRandom } from "../../src/util/random.ts";
import type { Mind } from "./stand-in.ts";

const wordsIn = (state: any) =>
  JSON.stringify([state.customer_request, state.later_customer_messages, state.agent_last_message]);

const lineOf = (tool: string, args: any) => `${tool} ${stringifyJson(args).slice(0, LIMITS.earlierArgumentChars)}`;

/** Finds the recorded session that a state comes from, and tells the agent's next step. It has no view on the rest. */
export function knowingMind(episodes: Episode[]): Mind {
  // By what had been said: for each session, its calls from then until the next message.
  const stretches = new Map<string, Map<Episode, { tool: string; line: string }[]>>();
  for (const episode of episodes) {
    for (const { step, history } of moments(episode)) {
      if (step.kind !== "calls") continue;
      const words = wordsIn(siteState(history));
      const byEpisode = stretches.get(words) ?? new Map();
      const calls = step.calls.map(({ tool, args }) => ({ tool, line: lineOf(tool, args) }));
      stretches.set(words, byEpisode.set(episode, [...(byEpisode.get(episode) ?? []), ...calls]));
    }
  }
  return (state, name, question) => {
    const seen = new Set([
      ...state.earlier_lookups.map((line: string) => line.replace(/ \(failed\)$/, "")),
      ...state.latest_results.map((call: any) => lineOf(call.tool, call.arguments)),
    ]);
    const fit = (calls: { line: string }[]) => calls.filter(({ line }) => seen.has(line)).length;
    const [calls = []] = [...(stretches.get(wordsIn(state))?.values() ?? [])].sort((a, b) => fit(b) - fit(a));
    const next = calls.find(({ line }) => !seen.has(line))?.tool;
    if (name === "next_step") return { [next && next in question.criteria ? next : "reply"]: 1 };
    return undefined;
  };
}

/** Answers at random, and the same way each time that it is asked the same. */
export const randomMind: Mind = (state, name, question) => {
  const random = seededRandom(hashText(name + JSON.stringify(state)));
  if (question.type === "noul") return Math.round(random() * 100) / 100;
  const draws = Object.keys(question.criteria).map((option) => [option, random()] as const);
  const total = draws.reduce((sum, [, draw]) => sum + draw, 0);
  return Object.fromEntries(draws.map(([option, draw]) => [option, draw / total]));
};
