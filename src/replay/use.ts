// How often the agent itself made the calls that a flow would have looked up.
import { entryOf, sumOf } from "../base/collections.ts";
import { callsOf, type Episode } from "../episode/episode.ts";
import type { Flow } from "../flow/format.ts";
import { trainedOn } from "../flow/learn/sample.ts";
import { rehearse } from "../flow/rehearsal/rehearse.ts";
import type { Tally } from "./share.ts";
import type { Stage } from "./stage.ts";

/** One binding in one session: `some` of the `of` lookups were used. */
export interface Use extends Tally {
  episode: Episode;
  /** The sum of the lookups' chances. */
  predicted: number;
  savedTurns: number;
  /** Calls that were likely enough, and that the tool's input schema refused. */
  invalid: number;
}

export function gotLookups(episode: Episode): boolean {
  return callsOf(episode).some(({ lookups }) => lookups?.some(({ delivered }) => delivered));
}

/** An agent that is given a lookup has no need to ask for it, so a served session does not show what it wanted. */
export function wasServed(episode: Episode): boolean {
  return episode.mode === "serve" || gotLookups(episode);
}

/** A flow marks only a sample of a large training set; the rest can be told by their age. */
export function mayHaveTrained(flow: Flow, episode: Episode): boolean {
  const { session_marks, sessions } = flow.trained_on;
  const older = (episode.startedUnixMs ?? Number.NaN) < Date.parse(flow.compiled_at ?? "");
  return trainedOn(flow, episode) || (older && session_marks.split(" ").length < sessions);
}

/** Replays the sessions, and gives each binding's use in those in which it came up. */
export function useByBinding(flow: Flow, { scripts, options }: Stage, onSession?: () => void): Map<string, Use[]> {
  const uses = new Map<string, Use[]>();
  for (const script of scripts) {
    const { lookups, decisions } = rehearse(script, flow, options);
    const invalid = decisions.flatMap(({ decision }) =>
      decision.offers.filter((o) => o.verdict === "invalid-arguments"),
    );
    for (const binding of new Set([...lookups.map(({ offer }) => offer), ...invalid].map((offer) => offer.binding))) {
      const made = lookups.filter(({ offer }) => offer.binding === binding);
      entryOf(uses, binding, () => []).push({
        episode: script.episode,
        some: made.filter(({ use }) => use === "used").length,
        of: made.length,
        predicted: sumOf(made, ({ offer }) => offer.chance),
        savedTurns: sumOf(made, ({ credit }) => credit),
        invalid: new Set(invalid.filter((offer) => offer.binding === binding).map(({ key }) => key)).size,
      });
    }
    onSession?.();
  }
  return uses;
}
