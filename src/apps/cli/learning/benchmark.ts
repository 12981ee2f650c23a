import { basename } from "node:path";
import { splitByTask } from "../../../core/evaluate/split.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import type { Tool } from "../../../core/sessions/tool.ts";
import { readSplitFile } from "../../../storage/formats/split-file.ts";
import { StrettoError } from "../../../util/errors.ts";
import { amount, share } from "../../../util/flag.ts";
import { plural } from "../../../util/text.ts";
import { commandWith, type FlagsOf } from "../../terminal/command.ts";
import { warn } from "../../terminal/output.ts";
import { path } from "../shared/flags.ts";
import { INPUT_FLAGS, scanInputs } from "../shared/inputs.ts";

export const BENCHMARK_FLAGS = commandWith(INPUT_FLAGS)
  .option("--split <FILE>", 'the task split, as {"train": [ids], "test": [ids]}, where the results hold none', path)
  .option("--test-share <SHARE>", "the share of tasks to hold out, where there is no split", share, 0.3)
  .option("--min-reward <N>", "learn only from sessions with this reward or more, or none", amount, 1);

export interface Benchmark {
  tools: Tool[];
  /** The sessions of the training tasks that earned enough reward. */
  train: Episode[];
  test: Episode[];
  /** Whether the benchmark gave the split, or we drew it. */
  split: "given" | "drawn";
  belowReward: number;
}

/** Reads a benchmark's results, and parts them into sessions to learn from and sessions to score on. */
export async function readBenchmark(
  name: string | undefined,
  flags: FlagsOf<typeof BENCHMARK_FLAGS>,
): Promise<Benchmark> {
  const sides = flags.split === undefined ? undefined : await readSplitFile(flags.split);
  const episodes: Episode[] = [];
  let unlisted = 0;
  const tools = await scanInputs(name, flags, ({ episode, file }) => {
    const split = sides ? sides.get(episode.task) : (episode.split ?? sideInName(file));
    if (sides && !split) unlisted++;
    else episodes.push({ ...episode, split });
  });
  if (unlisted > 0) warn(`left out ${plural(unlisted, "session")} of tasks that ${flags.split} does not list`);
  const { train: all, test, given } = splitByTask(episodes, flags.testShare);
  const train = all.filter(({ reward }) => reward === undefined || reward >= flags.minReward);
  if (all.length === 0) {
    throw new StrettoError("no session is of a training task", "Add the training sessions, or check the task split.");
  }
  if (train.length === 0) {
    const problem = `no training session has a reward of ${flags.minReward} or more`;
    throw new StrettoError(problem, "Give --min-reward 0 to learn from all of them.");
  }
  return { tools, train, test, split: given ? "given" : "drawn", belowReward: all.length - train.length };
}

/** Data sets often keep each side in a file named for it. */
function sideInName(file: string): Episode["split"] {
  return (["train", "test"] as const).find((side) => basename(file).startsWith(`${side}.`));
}
