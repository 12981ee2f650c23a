// Learns the steps that the agent always took before it called a tool, so that no lookup jumps one.
import { addTo, countEach, entryOf, sumOf } from "../../util/collections.ts";
import { byText } from "../../util/text.ts";
import { succeeded, trueFields } from "../predict/state/steps.ts";
import type { ToolResult } from "../sessions/episode.ts";
import { sortedRecord } from "./counts.ts";
import type { FieldNames } from "./fields.ts";
import type { TrainingSession } from "./training-session.ts";

/** An agent that forgets a step once in many sessions has not shown that the step is optional. */
const MAX_SHARE_WITHOUT = 0.05;

/** What had succeeded when one session first called a tool. */
interface History {
  /** The latest result of each tool, in the order in which the tools first succeeded. */
  before: Map<string, ToolResult>;
  weight: number;
}

export function firstSteps(trainingSet: TrainingSession[], tools: string[], fields: FieldNames) {
  const histories = historiesOf(trainingSet);
  const conditions = tools.map((tool): [string, string[][]] => [tool, conditionsOf(histories.get(tool) ?? [])]);
  const flagsOf = (step: string) => {
    const accepted = conditions.flatMap(([tool, all]) =>
      all.flatMap((anyOf) => acceptedResults(step, anyOf, histories.get(tool) ?? [])),
    );
    return usualFlags(accepted).filter((field) => fields.isShared(step, field));
  };
  const steps = new Set(conditions.flatMap(([, all]) => all.flat()));
  return {
    only_after: sortedRecord(conditions.filter(([, all]) => all.length > 0)),
    steps: sortedRecord([...steps].map((step) => [step, flagsOf(step)])),
  };
}

/** By tool: one history for each session that called it. */
function historiesOf(trainingSet: TrainingSession[]): Map<string, History[]> {
  const histories = new Map<string, History[]>();
  for (const { entries, weight } of trainingSet) {
    const [done, called] = [new Map<string, ToolResult>(), new Set<string>()];
    for (const entry of entries) {
      // Records are missing, and the step may have been among them.
      if (entry.kind === "gap") break;
      const calls = "calls" in entry ? entry.calls : [];
      for (const { tool } of calls.filter(({ result }) => result?.failed === false)) {
        if (!called.has(tool)) entryOf(histories, tool, () => []).push({ before: new Map(done), weight });
        called.add(tool);
      }
      for (const { tool, result } of calls) if (result && succeeded(result)) done.set(tool, result);
    }
  }
  return histories;
}

/** The results of a step on which the agent went on. Where it took another way as well, this one may have been refused. */
function acceptedResults(step: string, anyOf: string[], histories: History[]): ToolResult[] {
  if (!anyOf.includes(step)) return [];
  const alone = histories.filter(({ before }) => anyOf.every((tool) => before.has(tool) === (tool === step)));
  return (alone.length > 0 ? alone : histories).flatMap(({ before }) => before.get(step) ?? []);
}

/** The fields that nearly all of these results set to true. */
function usualFlags(results: ToolResult[]): string[] {
  const counts = [...countEach(results.flatMap(trueFields))];
  const usual = counts.filter(([, count]) => results.length - count <= MAX_SHARE_WITHOUT * results.length);
  return usual.map(([field]) => field).sort(byText);
}

/** Each step that nearly all histories hold; and then, if nearly all began with something else, those beginnings. */
function conditionsOf(histories: History[]): string[][] {
  const weightOf = (some: History[]) => sumOf(some, ({ weight }) => weight);
  const isUsual = (anyOf: string[]) =>
    weightOf(histories.filter(({ before }) => !anyOf.some((tool) => before.has(tool)))) <=
    MAX_SHARE_WITHOUT * weightOf(histories);
  const seen = new Set(histories.flatMap(({ before }) => [...before.keys()]));
  const always = [...seen].filter((tool) => isUsual([tool])).sort(byText);
  const beginnings = new Map<string, number>();
  for (const { before, weight } of histories) {
    const [first] = before.keys();
    if (first !== undefined && !always.includes(first)) addTo(beginnings, first, weight);
  }
  const anyOf: string[] = [];
  for (const [tool] of [...beginnings].sort((a, b) => b[1] - a[1] || byText(a[0], b[0]))) {
    anyOf.push(tool);
    if (isUsual(anyOf)) return [anyOf.sort(byText), ...always.map((step) => [step])];
  }
  return always.map((step) => [step]);
}
