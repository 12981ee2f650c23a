import { addTo, entryOf } from "../../util/collections.ts";
import { byText } from "../../util/text.ts";
import type { Flow } from "../flows/format.ts";
import { callStep, contextsOf, REPLY_STEP, withStep } from "../flows/habit.ts";
import { nameWordsOf, Speech } from "../predict/mentions/speech.ts";
import { isFiller } from "../predict/state/compiled-flow.ts";
import type { TrainingSession } from "./training-session.ts";

const MAX_CUE_WORDS = 48;
const MIN_CUE_TASKS = 3;

export function sortedRecord<Value>(entries: Iterable<[string, Value]>): Record<string, Value> {
  return Object.fromEntries([...entries].sort(([a], [b]) => byText(a, b)));
}

/** How often each of the given tools came next, after each run of steps that one of them ever followed. */
export function countHabit(trainingSet: TrainingSession[], tools: ReadonlySet<string>): Flow["habit"] {
  const contexts = new Map<string, { total: number; next: Map<string, number> }>();
  for (const { entries } of trainingSet) {
    let steps: string[] = [];
    const take = (step: string, tool?: string) => {
      for (const context of contextsOf(steps)) {
        const counts = entryOf(contexts, context, () => ({ total: 0, next: new Map<string, number>() }));
        counts.total++;
        if (tool !== undefined && tools.has(tool)) addTo(counts.next, tool);
      }
      steps = withStep(steps, step);
    };
    for (const entry of entries) {
      if (entry.kind === "reply") take(REPLY_STEP);
      else if (entry.kind === "calls")
        for (const { tool, result } of entry.calls) take(callStep(tool, !!result?.failed), tool);
      else if (entry.kind !== "user") steps = [];
    }
  }
  const telling = [...contexts].filter(
    ([context, { total, next }]) => next.size > 0 || (total > 1 && !context.includes(", ")),
  );
  return sortedRecord(telling.map(([context, { total, next }]) => [context, { total, next: sortedRecord(next) }]));
}

/** Words of the tools' own names that users say in some tasks and not in others. None is copied from a session. */
export function cueWords(trainingSet: TrainingSession[], tools: string[]): string[] {
  const vocabulary = [...new Set(tools.flatMap(nameWordsOf))].filter((word) => !isFiller(word)).sort(byText);
  const tasks = vocabulary.map((word) => ({ word, with: new Set<number>(), without: new Set<number>() }));
  for (const { entries, task } of trainingSet.filter((session) => session.heard)) {
    const user = new Speech();
    for (const entry of entries) if (entry.kind === "user") user.add(entry.text);
    for (const entry of tasks) entry[user.has(entry.word) ? "with" : "without"].add(task);
  }
  const rarer = (entry: (typeof tasks)[number]) => Math.min(entry.with.size, entry.without.size);
  return tasks
    .filter((entry) => rarer(entry) >= MIN_CUE_TASKS)
    .sort((a, b) => rarer(b) - rarer(a))
    .slice(0, MAX_CUE_WORDS)
    .map(({ word }) => word);
}
