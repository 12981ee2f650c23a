import type { Episode } from "../episode/episode.ts";
import type { Tool } from "../episode/tool.ts";
import type { Flow } from "../flow/format.ts";
import { AnswerBook } from "../flow/rehearsal/answer-book.ts";
import type { RehearsalOptions } from "../flow/rehearsal/rehearse.ts";
import { type Script, scriptOf } from "../flow/rehearsal/script.ts";
import { isRead } from "../flow/speculator.ts";

export interface ReplayOptions
  extends Pick<
    RehearsalOptions,
    "decider" | "threshold" | "only" | "excludes" | "perCall" | "perSession" | "maxChars" | "conversation"
  > {
  /** The server's tools. One that is not here is taken to be as the flow knew it. */
  tools?: Tool[];
}

/** All that `rehearse` and `rehearsal` need to play these episodes. */
export interface Stage {
  scripts: Script[];
  options: RehearsalOptions;
}

export function stageOf(flow: Flow, episodes: Episode[], { tools = [], ...policy }: ReplayOptions = {}): Stage {
  const known = new Map<string, Tool>(
    Object.keys(flow.tools).map((name) => [name, { name, annotations: { readOnlyHint: true } }]),
  );
  for (const tool of tools) known.set(tool.name, tool);
  const toolOf = (name: string) => known.get(name);
  const scripts = episodes.map((episode) => scriptOf(episode, (name) => isRead(flow, name, toolOf(name))));
  const book = new AnswerBook();
  for (const script of scripts) book.add(script);
  return { scripts, options: { ...policy, toolOf, book } };
}
