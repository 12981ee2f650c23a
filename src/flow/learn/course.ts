import { bindingName } from "../binding/describe.ts";
import type { Flow, Hearing } from "../format.ts";
import { cueFact } from "../plan.ts";
import { type Rehearsal, type RehearsalOptions, rehearse } from "../rehearsal/rehearse.ts";
import type { Weights } from "./fit.ts";
import type { Lesson } from "./lesson.ts";

/** All that the training of one scoring needs. */
export interface Course {
  /** The flow with its bindings and no scores yet. */
  draft: Flow;
  hearing: Hearing;
  lessons: Lesson[];
  /** By binding: the tasks in which it explained a read. */
  support: Map<string, Set<number>>;
  /** By binding seen in a single task: the binding with the same sources whose weights it borrows. */
  twins: Map<string, string>;
  cueWords: string[];
  options: Pick<RehearsalOptions, "book" | "toolOf">;
  onStep(): void;
}

export function ownWeights({ twins }: Course, weights: Weights, name: string): Record<string, number> {
  return weights.own.get(twins.get(name) ?? name) ?? {};
}

/** The draft with these bindings and weights. Every cue word is listed, so that the speculator reports it as a fact. */
export function flowWith(course: Course, weights: Weights, bindings: ReadonlySet<string>): Flow {
  const { draft, hearing } = course;
  const cues = Object.fromEntries(course.cueWords.map((word) => [cueFact(word), 0]));
  const sites = Object.entries(draft.sites).map(([site, lookups]) => [
    site,
    lookups.flatMap((lookup) => {
      const name = bindingName({ site, ...lookup });
      const scoring = {
        offered: 0,
        made: 0,
        used: 0,
        chance: 0,
        weights: { ...cues, ...ownWeights(course, weights, name) },
      };
      return bindings.has(name) ? [{ ...lookup, [hearing]: scoring }] : [];
    }),
  ]);
  return {
    ...draft,
    sites: Object.fromEntries(sites),
    shared_weights: { ...draft.shared_weights, [hearing]: weights.shared },
  };
}

export function play({ options, hearing }: Course, lesson: Lesson, flow: Flow, threshold?: number): Rehearsal {
  // No size limit: what is learned must not depend on the length of values, which redaction changes.
  const maxChars = Number.POSITIVE_INFINITY;
  return rehearse(lesson, flow, {
    ...options,
    threshold,
    maxChars,
    shortStandIns: true,
    conversation: hearing === "with_conversation",
  });
}
