// These run on a background thread.

import { existsSync } from "node:fs";
import { replay, sweep } from "../../../core/evaluate/replay.ts";
import { thresholdOf } from "../../../core/flows/costs.ts";
import { trainedOn } from "../../../core/learn/sample.ts";
import type { Decider } from "../../../core/predict/score.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { fileStore } from "../../../storage/sessions/store.ts";

const SLIDER_STEPS = 20;
const THRESHOLDS = Array.from({ length: SLIDER_STEPS - 1 }, (_, step) => (step + 1) / SLIDER_STEPS);

/** A replay asks no model, so an arbiter's flow is replayed on its own evidence. */
const replayable = (decider: string | undefined): Decider => (decider === "habit" ? "habit" : "reach");

export interface ReplayInputs {
  /** The flow's file. */
  path: string;
  logs: string[];
  decider?: string;
  threshold?: number;
}

export async function sweepFlow({ path, logs, decider }: ReplayInputs) {
  const { flow, episodes, tools, basis } = await prepare(path, logs);
  const points =
    episodes.length > 0 ? [...sweep(flow, episodes, { tools, decider: replayable(decider) }, THRESHOLDS)] : [];
  return { ...basis, threshold: thresholdOf(flow.costs), points };
}

export async function projectFlow({ path, logs, decider, threshold }: ReplayInputs) {
  const { flow, episodes, tools, basis } = await prepare(path, logs);
  const options = { tools, threshold, decider: replayable(decider) };
  const { turns, saved, savedInterval, lookups, detours } = replay(flow, episodes, options);
  return { ...basis, turns, saved, savedInterval, lookups, detours };
}

/** A served session is left out, since the turns that were saved in it are not there to be saved again. */
async function prepare(flowPath: string, logs: string[]) {
  const flow = await readFlowFile(flowPath);
  // A log may be deleted after it was listed, and the session pages show any damage.
  const present = logs.filter((path) => existsSync(path));
  const { sample, tools } = await fileStore(present, { onWarning() {} }).sample({ unserved: true });
  const episodes = sample.episodes();
  // A flow does better on the sessions that trained it, so the page says when some did.
  const basis = { sessions: episodes.length, trained: episodes.some((episode) => trainedOn(flow, episode)) };
  return { flow, episodes, tools, basis };
}
