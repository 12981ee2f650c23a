import { sumOf } from "../../util/collections.ts";
import type { Flow } from "../flows/format.ts";
import { recordingOf } from "../replay/recording.ts";
import { countTurns, type Episode } from "../sessions/episode.ts";
import { readTurns } from "./ceiling.ts";

/** How far the ceiling rises, as a share of all turns, when the user's messages count as results. */
export function addedByPrompts(flow: Flow, episodes: Episode[]): number {
  const added = sumOf(episodes, (episode) => {
    const recording = recordingOf(episode, (tool) => Object.hasOwn(flow.tools, tool));
    const ceiling = (onPrompt: boolean) => sumOf(readTurns(recording, onPrompt).values(), Number);
    return ceiling(true) - ceiling(false);
  });
  return added / (sumOf(episodes, countTurns) || 1);
}
