import type { Json } from "../../../core/json/json.ts";
import { labelAt, listAt, numberAt, objectsAt } from "../../../core/json/members.ts";
import { callsOf, type Episode } from "../../../core/sessions/episode.ts";
import { stepsOfMessages } from "../chat/transcript.ts";
import { eachRecord, type Format } from "../records/format.ts";

const isRun = (value: Json) => listAt(value, "traj") !== undefined && labelAt(value, "task_id") !== undefined;

/** The first τ-bench: an array of runs, each with its OpenAI messages in `traj`. */
export const tauBenchFormat: Format = {
  id: "tau-bench",
  title: "τ-bench results",
  recognises: isRun,
  read: eachRecord("a τ-bench run", (run, fallbackId) => (isRun(run) ? [episodeOf(run, fallbackId)] : undefined)),
};

function episodeOf(run: Json, id: string): Episode {
  const steps = stepsOfMessages(objectsAt(run, "traj"));
  const episode = { id, steps, task: labelAt(run, "task_id"), reward: numberAt(run, "reward") };
  // The benchmark's environment reports a failure in the text alone.
  for (const { result } of callsOf(episode)) if (result?.text.startsWith("Error:")) result.failed = true;
  return episode;
}
