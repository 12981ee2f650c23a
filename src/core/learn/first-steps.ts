// Learns the steps that the agent always took before it called a tool, so that no lookup jumps one.
import { addTo, entryOf, sumOf } from "../../util/collections.ts";
import { byText } from "../../util/text.ts";
import { succeeded, trueFields } from "../predict/state/steps.ts";
import { sortedRecord } from "./counts.ts";
import type { FieldNames } from "./fields.ts";
import type { TrainingSession } from "./training-session.ts";

/** An agent that forgets a step once in many sessions has not shown that the step is optional. */
const MAX_SHARE_WITHOUT = 0.05;

/** What had succeeded, in order, when one session first called a tool. */
interface History {
  before: string[];
  weight: number;
}

export function firstSteps(trainingSet: TrainingSession[], tools: string[], fields: FieldNames) {
  const histories = new Map<string, History[]>();
  const flags = new Map<string, { count: number; set: Map<string, number> }>();
  for (const { entries, weight } of trainingSet) {
    const [done, called] = [new Set<string>(), new Set<string>()];
    for (const entry of entries) {
      // Records are missing, and the step may have been among them.
      if (entry.kind === "gap") break;
      const answered = "calls" in entry ? entry.calls.filter(({ result }) => result && succeeded(result)) : [];
      for (const { tool } of "calls" in entry ? entry.calls.filter(({ result }) => result?.failed === false) : []) {
        if (!called.has(tool)) entryOf(histories, tool, () => []).push({ before: [...done], weight });
        called.add(tool);
      }
      for (const { tool, result } of answered) {
        done.add(tool);
        const tally = entryOf(flags, tool, () => ({ count: 0, set: new Map<string, number>() }));
        tally.count++;
        for (const field of result ? trueFields(result) : []) addTo(tally.set, field);
      }
    }
  }
  const conditions = tools.map((tool): [string, string[][]] => [tool, conditionsOf(histories.get(tool) ?? [])]);
  const flagsOf = (tool: string) => {
    const { count = 0, set = [] } = flags.get(tool) ?? {};
    return [...set]
      .flatMap(([field, times]) => (times === count && fields.isShared(tool, field) ? field : []))
      .sort(byText);
  };
  return {
    only_after: sortedRecord(conditions.filter(([, all]) => all.length > 0)),
    steps: sortedRecord(conditions.flatMap(([, all]) => all.flat()).map((tool) => [tool, flagsOf(tool)])),
  };
}

/** Each step that nearly all histories hold; and then, if nearly all began with something else, those beginnings. */
function conditionsOf(histories: History[]): string[][] {
  const weightOf = (some: History[]) => sumOf(some, ({ weight }) => weight);
  const isUsual = (anyOf: string[]) =>
    weightOf(histories.filter(({ before }) => !before.some((tool) => anyOf.includes(tool)))) <=
    MAX_SHARE_WITHOUT * weightOf(histories);
  const always = [...new Set(histories.flatMap(({ before }) => before))].filter((tool) => isUsual([tool])).sort(byText);
  const beginnings = new Map<string, number>();
  for (const { before, weight } of histories) {
    const [first] = before;
    if (first !== undefined && !always.includes(first)) addTo(beginnings, first, weight);
  }
  const anyOf: string[] = [];
  for (const [tool] of [...beginnings].sort((a, b) => b[1] - a[1] || byText(a[0], b[0]))) {
    anyOf.push(tool);
    if (isUsual(anyOf)) return [anyOf.sort(byText), ...always.map((step) => [step])];
  }
  return always.map((step) => [step]);
}
