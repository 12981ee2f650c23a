import { entryOf } from "../../util/collections.ts";
import { byText } from "../../util/text.ts";
import { valuesIn } from "../json/values.ts";
import { parsedMessage } from "../predict/mentions/said.ts";
import { messagesOf } from "../replay/recording.ts";
import type { TrainingSession } from "./training-session.ts";

const MAX_WORDS = 300;
const MAX_VALUES_PER_CALL = 32;
/** A word enters the flow only from this many tasks that also opened on different records. */
const MIN_SPEAKERS = 5;
/** A name has a capital, and an id has a digit or a mark. */
const PLAIN_WORD = /^[\p{Ll}\p{Lo}\p{M}]+$/u;

/** The plain words that many unrelated users said, the commonest first. None was ever passed as a value of its own. */
export function commonWords(trainingSet: TrainingSession[]): string[] {
  const speakers = new Map<string, { tasks: Set<number>; openings: Set<string> }>();
  const passed = new Set<string>();
  for (const session of trainingSet) {
    for (const value of session.calls.flatMap(({ args }) => valuesIn(args, MAX_VALUES_PER_CALL))) {
      if (!value.includes(" ")) passed.add(value.toLowerCase());
    }
    for (const { text } of messagesOf(session).flatMap((message) => parsedMessage(message).tokens)) {
      if (!PLAIN_WORD.test(text)) continue;
      const { tasks, openings } = entryOf(speakers, text, () => ({
        tasks: new Set<number>(),
        openings: new Set<string>(),
      }));
      tasks.add(session.task);
      openings.add(session.opening?.key ?? `${session.task}`);
    }
  }
  return [...speakers]
    .map(([word, { tasks, openings }]) => ({ word, count: Math.min(tasks.size, openings.size) }))
    .filter(({ word, count }) => count >= MIN_SPEAKERS && !passed.has(word))
    .sort((a, b) => b.count - a.count || byText(a.word, b.word))
    .slice(0, MAX_WORDS)
    .map(({ word }) => word);
}
