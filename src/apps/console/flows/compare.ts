// This runs on a background thread.

import type { Flow } from "../../../core/flows/format.ts";
import { type ReplayOptions, replaySetup } from "../../../core/replay/setup.ts";
import { simulate } from "../../../core/replay/simulate.ts";
import { type Change, diffFlows } from "../../../core/review/diff.ts";
import { isRelearned } from "../../../core/review/diff-scoring.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { entryOf } from "../../../util/collections.ts";
import { prepare, type ReplayInputs } from "./replays.ts";

/** The kinds of change that `diffFlows` can only guess at, from each flow's weights and training counts. */
const GUESSED: Change["kind"][] = ["reweighted", "crossed-threshold"];

/**
 * How a flow differs from an older one. Two trainings never give the same weights or counts, so both flows are
 * replayed, and a lookup that they make alike is not a change. A weight that was edited by hand always is one.
 */
export async function compareFlows(inputs: ReplayInputs) {
  const { flow, episodes, options } = await prepare(inputs);
  const before = await readFlowFile(inputs.from ?? inputs.path);
  const { changes: all, drift } = diffFlows(before, flow);
  const [was, is] = [lookupsMade(before, episodes, options), lookupsMade(flow, episodes, options)];
  const isMadeAlike = (binding = "") => was.has(binding) && String(was.get(binding)) === String(is.get(binding));
  const alike = isRelearned(before, flow)
    ? all.filter(({ kind, binding }) => GUESSED.includes(kind) && isMadeAlike(binding))
    : [];
  const changes = all.filter((change) => !alike.includes(change));
  const [old, now] = [new Set([...was.values()].flat()), new Set([...is.values()].flat())];
  const same = [...now].filter((lookup) => old.has(lookup)).length;
  return {
    diff: { needsReview: changes.length > 0, changes, drift },
    replayed: { sessions: episodes.length, same, added: now.size - same, dropped: old.size - same },
  };
}

/** The lookups of each binding that was offered at all, each named by its session, turn and call. */
function lookupsMade(flow: Flow, episodes: Episode[], given: ReplayOptions): Map<string, string[]> {
  const { recordings, options } = replaySetup(flow, episodes, given);
  const made = new Map<string, string[]>();
  for (const [session, recording] of recordings.entries()) {
    const { decisions, lookups } = simulate(recording, flow, options);
    for (const { decision } of decisions) for (const { binding } of decision.offers) entryOf(made, binding, () => []);
    for (const { offer, position } of lookups) made.get(offer.binding)?.push(`${session} ${position} ${offer.key}`);
  }
  for (const lookups of made.values()) lookups.sort();
  return made;
}
