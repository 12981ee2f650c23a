import type { Json } from "../../../core/json/json.ts";
import { labelAt, listAt, numberAt, objectsAt, stringAt } from "../../../core/json/members.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { isMessage, toolsOf } from "../chat/message.ts";
import { namingUnknownRoles, stepsOfMessages } from "../chat/transcript.ts";
import { eachRecord, type Format } from "../records/format.ts";

/** Objects that hold `messages`: labelled episodes, fine-tuning examples, saved requests. */
export const episodesFormat: Format = {
  id: "episodes",
  title: 'objects with "messages"',
  recognises: (value) => listAt(value, "messages")?.some(isMessage) === true,
  read: namingUnknownRoles(
    eachRecord("an episode", (value, fallbackId) =>
      listAt(value, "messages") ? [episodeOf(value, fallbackId)] : undefined,
    ),
  ),
};

export function episodeOf(value: Json, fallbackId: string): Episode {
  const split = stringAt(value, "split");
  return {
    id: labelAt(value, "id") ?? fallbackId,
    steps: stepsOfMessages(objectsAt(value, "messages")),
    tools: toolsOf(objectsAt(value, "tools")),
    task: labelAt(value, "task"),
    split: split === "train" || split === "test" ? split : undefined,
    reward: numberAt(value, "reward"),
    domain: stringAt(value, "domain"),
    agent: stringAt(value, "agent") ?? stringAt(value, "model"),
  };
}
