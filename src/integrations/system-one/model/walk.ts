import type { Episode, Step } from "../../../core/sessions/episode.ts";
import { type History, recent } from "./state.ts";

/** Each step of a recorded episode, with what the proxy would have known just before it. */
export function* stepsWithHistory({ steps }: Episode): Generator<{ step: Step; previous?: Step; history: History }> {
  let history: History = { said: [], calls: [] };
  for (const [index, step] of steps.entries()) {
    yield { step, previous: steps[index - 1], history };
    if (step.kind === "calls") {
      const calls = step.calls.flatMap((call) => [call, ...(call.lookups ?? []).filter(({ delivered }) => delivered)]);
      history = recent({ ...history, calls: [...history.calls, ...calls] });
    } else if (step.kind !== "gap") {
      const role = step.kind === "user" ? "user" : "assistant";
      history = recent({ ...history, said: [...history.said, { role, text: step.text }] });
    }
  }
}

/** The recorded calls of the tools that `wanted` picks, each with what came before its turn. */
export function callsWithHistory(episodes: Episode[], wanted: (tool: string) => boolean) {
  return episodes.flatMap((episode) =>
    [...stepsWithHistory(episode)].flatMap(({ step, history }) => {
      const calls = step.kind === "calls" ? step.calls.filter(({ tool }) => wanted(tool)) : [];
      return calls.map((call) => ({ episode: episode.id, call, history }));
    }),
  );
}
