import { entryOf, sumOf } from "../../base/collections.ts";
import { bindingName, lookupsOf } from "../binding/describe.ts";
import { netTurns } from "../costs.ts";
import type { Flow, FlowLookup, Hearing, Scoring } from "../format.ts";
import { cueFact } from "../plan.ts";
import { type Rehearsal, type RehearsalOptions, rehearse } from "../rehearsal/rehearse.ts";
import { inEpoch } from "../rehearsal/script.ts";
import { T } from "../tuning.ts";
import { sortedRecord } from "./counts.ts";
import { Examples, type Weights } from "./fit.ts";
import { countTasks, type Lesson } from "./lesson.ts";
import { PRIORS } from "./priors.ts";

export const FOLDS = 5;

export interface Course {
  /** The flow with its bindings and no scores yet. */
  draft: Flow;
  hearing: Hearing;
  lessons: Lesson[];
  /** By binding: the tasks in which it explained a read. */
  support: Map<string, Set<number>>;
  cueWords: string[];
  options: Pick<RehearsalOptions, "book" | "toolOf">;
  onStep(): void;
}

/** What a flow did on sessions of tasks that it had not learned from. */
export interface Estimate {
  sessions: number;
  turns: number;
  saved: number;
  detours: number;
}

export interface Trained {
  shared: Record<string, number>;
  /** By binding, for those that are kept. */
  scorings: Map<string, Scoring>;
  picks: Map<string, FlowLookup["picks"]>;
  estimate: Estimate;
}

export const stepsOfTraining = (): number => T.rounds + FOLDS;

const foldOf = ({ task }: Lesson): number => task % FOLDS;

/**
 * Fits one scoring. A lookup takes the agent's own call away, and with it a chance to decide, so the examples must
 * come from replays of the flow itself: each round replays the lessons under the last round's weights.
 */
export function train(course: Course): Trained {
  const { lessons, draft } = course;
  const examples = new Examples();
  const picks = new Map<string, FlowLookup["picks"]>();
  const priors = T.prior ? PRIORS : {};
  let weights: Weights | undefined;
  for (let round = 0; round < T.rounds; round++) {
    const flow = scored(course, weights, () => true, true);
    examples.fade(round <= 1 ? (T.fade0 ?? 0.1) : (T.fade ?? 0.5));
    for (const lesson of lessons) {
      // With no weights yet, nothing is looked up, and the examples are the agent's own path.
      const played = play(course, lesson, flow, weights ? undefined : 2);
      collect(examples, lesson, played);
      if (!weights) tallyPicks(picks, lesson, played);
    }
    weights = examples.fit(priors);
    course.onStep();
  }

  const folds = Array.from({ length: FOLDS }, (_, fold) => {
    const heldOut = lessons.filter((lesson) => foldOf(lesson) === fold);
    const foldWeights = heldOut.length > 0 ? examples.fit(priors, fold) : undefined;
    const known = (name: string) => [...(course.support.get(name) ?? [])].some((task) => task % FOLDS !== fold);
    const replay = (kept: (name: string) => boolean) => {
      const flow = scored(course, foldWeights, (name) => known(name) && kept(name));
      return summarise(
        draft,
        heldOut.map((lesson) => ({ lesson, played: play(course, lesson, flow) })),
      );
    };
    const summary = replay(() => true);
    course.onStep();
    return { replay, summary };
  });

  const pays = (name: string, among: typeof folds) =>
    !T.drop || sumOf(among, ({ summary }) => summary.bindings.get(name)?.net ?? 0) >= 0;
  // A fold's estimate drops only what the other folds condemn, or it would be marking its own work.
  const honest = folds.map((fold) => {
    const others = folds.filter((other) => other !== fold);
    const affected = [...fold.summary.bindings].some(([name, { made }]) => made > 0 && !pays(name, others));
    return affected ? fold.replay((name) => pays(name, others)) : fold.summary;
  });
  const scorings = new Map<string, Scoring>();
  for (const { name } of lookupsOf(draft)) {
    const tallies = folds.flatMap(({ summary }) => summary.bindings.get(name) ?? []);
    const total = (field: keyof Tally) => sumOf(tallies, (tally) => tally[field]);
    const highest = Math.max(0, ...tallies.map((tally) => tally.highest));
    const chance = total("made") > 0 ? total("chances") / total("made") : highest;
    if (!pays(name, folds) || chance < MIN_CHANCE_KEPT) continue;
    scorings.set(name, {
      offered: total("offered"),
      made: total("made"),
      used: total("used"),
      chance: Math.round(chance * 100) / 100,
      weights: sortedRecord(Object.entries(weights?.own.get(name) ?? {})),
    });
  }
  const total = (field: keyof Estimate) => sumOf(honest, ({ estimate }) => estimate[field]);
  return {
    shared: sortedRecord(Object.entries(weights?.shared ?? {}).filter(([, weight]) => weight !== 0)),
    scorings,
    picks,
    estimate: { sessions: total("sessions"), turns: total("turns"), saved: total("saved"), detours: total("detours") },
  };
}

/** A binding whose best offer stays under this is of no use at any sensible threshold. */
const MIN_CHANCE_KEPT = 0.15;

function play({ options, hearing }: Course, lesson: Lesson, flow: Flow, threshold?: number): Rehearsal {
  // No size limit: what is learned must not depend on the length of values, which redaction changes.
  const maxChars = Number.POSITIVE_INFINITY;
  return rehearse(lesson, flow, { ...options, threshold, maxChars, conversation: hearing === "with_conversation" });
}

/** The draft with these weights. Listing every cue word, even at no weight, makes the speculator report it. */
function scored(course: Course, weights: Weights | undefined, kept: (name: string) => boolean, allCues = false): Flow {
  const { draft, hearing } = course;
  const cues = allCues ? Object.fromEntries(course.cueWords.map((word) => [cueFact(word), 0])) : {};
  const sites = Object.entries(draft.sites).map(([site, lookups]) => [
    site,
    lookups.flatMap((lookup) => {
      const name = bindingName({ site, ...lookup });
      const scoring = { offered: 0, made: 0, used: 0, chance: 0, weights: { ...cues, ...weights?.own.get(name) } };
      return kept(name) ? [{ ...lookup, [hearing]: scoring }] : [];
    }),
  ]);
  return {
    ...draft,
    sites: Object.fromEntries(sites),
    shared_weights: { ...draft.shared_weights, [hearing]: weights?.shared ?? {} },
  };
}

/** An offer that comes up again with nothing changed is the same example, and counts once. */
function collect(examples: Examples, lesson: Lesson, { decisions }: Rehearsal): void {
  const last = new Map<string, string>();
  const times = new Map<string, number>();
  for (const { decision, epoch, wanted } of decisions) {
    for (const offer of decision.offers) {
      const label = wanted(offer);
      if (label === undefined || !offer.basis) continue;
      const signature = examples.signature(offer.binding, offer.basis.facts);
      const place = inEpoch(epoch, offer.key);
      if (last.get(place) === signature) continue;
      last.set(place, signature);
      times.set(place, (times.get(place) ?? 0) + 1);
      const again = (times.get(place) ?? 1) ** -(T.againPow ?? 0);
      examples.add(signature, foldOf(lesson), label, lesson.weight * again * offer.basis.listSize ** -T.listPow);
    }
  }
}

/** For habit: when the agent did go on to call the tool, how often a new offer was the very call. */
function tallyPicks(picks: Trained["picks"], lesson: Lesson, { decisions, played }: Rehearsal): void {
  const seen = new Set<string>();
  for (const { decision, beat, epoch, wanted } of decisions) {
    const later = played.filter((turn) => turn.beat > beat).flatMap((turn) => turn.calls);
    const tools = new Set(later.filter((call) => call.fresh && call.epoch === epoch).map((call) => call.tool));
    for (const offer of decision.offers) {
      const place = inEpoch(epoch, offer.key);
      if (!offer.basis || !tools.has(offer.tool) || seen.has(place) || lesson.given.has(place)) continue;
      seen.add(place);
      const byPick = entryOf(picks, offer.binding, (): FlowLookup["picks"] => ({}));
      const { used, of } = byPick[offer.basis.pick] ?? { used: 0, of: 0 };
      byPick[offer.basis.pick] = { used: used + Number(wanted(offer)), of: of + 1 };
    }
  }
}

interface Tally {
  offered: number;
  made: number;
  used: number;
  chances: number;
  highest: number;
  /** In turns, with repeats of a task weighted down. */
  net: number;
}

function summarise({ costs }: Flow, replays: { lesson: Lesson; played: Rehearsal }[]) {
  const bindings = new Map<string, Tally>();
  const tallyOf = (name: string) =>
    entryOf(bindings, name, () => ({ offered: 0, made: 0, used: 0, chances: 0, highest: 0, net: 0 }));
  const estimate: Estimate = { sessions: replays.length, turns: 0, saved: 0, detours: 0 };
  for (const { lesson, played } of replays) {
    estimate.turns += played.turns;
    estimate.saved += played.saved;
    const offered = new Set<string>();
    for (const { decision, epoch } of played.decisions) {
      for (const { binding, key, chance } of decision.offers) {
        const tally = tallyOf(binding);
        tally.highest = Math.max(tally.highest, chance);
        if (offered.size < offered.add(inEpoch(epoch, key)).size) tally.offered++;
      }
    }
    for (const { offer, use, credit } of played.lookups.filter((lookup) => lookup.use !== "unknown")) {
      const tally = tallyOf(offer.binding);
      const detours = Number(use === "detour");
      tally.made++;
      tally.used += 1 - detours;
      tally.chances += offer.chance;
      tally.net += lesson.weight * netTurns(costs, credit, detours);
      estimate.detours += detours;
    }
  }
  return { bindings, estimate, tasks: countTasks(replays.map(({ lesson }) => lesson)) };
}
