import { entryOf, sumOf } from "../../util/collections.ts";
import { shellWord } from "../../util/text.ts";
import { bindingName, slotsOf } from "../flows/bindings.ts";
import { MESSAGE_SITE } from "../flows/format.ts";
import type { RecordedCall } from "../replay/recording.ts";
import type { Explained, Explanation } from "./explanation.ts";
import { plainness, withTies } from "./plainness.ts";
import { countTasks, type TrainingSession } from "./training-session.ts";

const MAX_BINDINGS = 120;
const MIN_TASKS = 2;
const MIN_CONSTANT_SHARE = 0.3;

/** A flag that would let the flow explain more of the agent's reads. */
export interface Suggestion {
  flags: string[];
  tool: string;
  calls: number;
  sessions: number;
}

export function flagsInWords({ flags }: Suggestion): string {
  return flags.map((flag) => flag.replace(/(?<= ).+/s, shellWord)).join(" ");
}

const shapeOf = ({ binding }: Explanation) => bindingName({ ...binding, site: "" });
const readsResult = ({ binding }: Explanation) =>
  slotsOf(binding.args).some(({ source }) => "path" in source && !source.path.startsWith("arguments"));
const tasksOf = (explains: Explained[]) => countTasks(explains.map(({ session }) => session));

/** A constant is worth the user's word only if the agent passes it in many tasks, unlike one customer's id. */
function isWorthSuggesting({ needs, explains, binding }: Explanation, trainingSet: TrainingSession[]): boolean {
  if (!needs.some((flag) => flag.startsWith("--constant"))) return needs.length > 0;
  const callers = trainingSet.filter(({ calls }) => calls.some(({ tool }) => tool === binding.tool));
  return tasksOf(explains) >= MIN_CONSTANT_SHARE * countTasks(callers);
}

/**
 * Picks a small set of bindings that explains the agent's reads: again and again, the one that explains the most of
 * what is left. A read that follows from a write is explained apart, since only the write tells which record changed.
 * So is one that follows from a message, since a lookup on the message can come sooner.
 */
export function chooseBindings(
  explanations: Explanation[],
  trainingSet: TrainingSession[],
  isRead: (tool: string) => boolean,
) {
  const covered = new Map<boolean | string, Set<RecordedCall>>();
  const coveredFor = ({ binding: { site } }: Explanation) =>
    entryOf(covered, site === MESSAGE_SITE ? site : isRead(site), () => new Set());
  const left = (explanation: Explanation) =>
    explanation.explains.filter(({ call }) => !coveredFor(explanation).has(call));

  function cover(candidates: Explanation[], minTasks = MIN_TASKS) {
    const picks: { explanation: Explanation; added: Explained[] }[] = [];
    let open = candidates;
    while (picks.length < MAX_BINDINGS) {
      const gains = open
        .map((explanation) => ({ explanation, added: left(explanation) }))
        .filter(({ added }) => tasksOf(added) >= minTasks)
        .map((gain) => ({
          ...gain,
          worth: sumOf(gain.added, ({ session }) => session.weight) * plainness(gain.explanation),
        }));
      const [best] = gains.toSorted((a, b) => b.worth - a.worth);
      if (!best) break;
      picks.push(best);
      for (const { call } of best.added) coveredFor(best.explanation).add(call);
      open = gains.map(({ explanation }) => explanation);
    }
    return picks;
  }

  const chosen = cover(explanations.filter(({ needs }) => needs.length === 0)).map(({ explanation }) => explanation);
  // One sighting is enough for a second way to reach a result that a chosen binding already reads, as with two searches.
  const twins = new Map<string, string>();
  const models = new Map(chosen.toReversed().map((explanation) => [shapeOf(explanation), explanation.name]));
  for (const explanation of explanations.filter(({ needs }) => needs.length === 0)) {
    const model = models.get(shapeOf(explanation));
    const added = left(explanation);
    if (model === undefined || added.length === 0 || !isRead(explanation.binding.site) || !readsResult(explanation))
      continue;
    for (const { call } of added) coveredFor(explanation).add(call);
    twins.set(explanation.name, model);
    chosen.push(explanation);
  }
  const byFlags = new Map<string, { flags: string[]; tool: string; added: Explained[] }>();
  for (const { explanation, added } of cover(
    explanations.filter((each) => tasksOf(each.explains) >= MIN_TASKS && isWorthSuggesting(each, trainingSet)),
  )) {
    const { needs: flags, binding } = explanation;
    entryOf(byFlags, `${binding.tool} ${flags}`, () => ({ flags, tool: binding.tool, added: [] })).added.push(...added);
  }
  const suggestions: Suggestion[] = [...byFlags.values()].map(({ flags, tool, added }) => ({
    flags,
    tool,
    calls: new Set(added.map(({ call }) => call)).size,
    sessions: new Set(added.map(({ session }) => session)).size,
  }));
  /** For each further binding that one task alone showed, the reads that it would explain. */
  const seenOnce = () =>
    cover(
      explanations.filter(({ needs }) => needs.length === 0),
      1,
    ).map(({ added }) => added.map(({ call }) => call));
  return {
    chosen: chosen.map((explanation) => withTies(explanation, explanations)),
    twins,
    suggestions: suggestions.sort((a, b) => b.calls - a.calls),
    seenOnce,
  };
}
