import { join } from "node:path";
import type { Episode } from "../../src/core/sessions/episode.ts";
import { numberTasks } from "../../src/core/sessions/tasks.ts";
import { readToolsFile } from "../../src/storage/formats/tools-file.ts";
import { readAll } from "../support/sessions.ts";

export async function readDomain(folder: string) {
  const [train, test] = await Promise.all(["train", "test"].map((part) => readAll([join(folder, `${part}.jsonl.gz`)])));
  return { train: train.episodes, test: test.episodes, tools: await readToolsFile(join(folder, "tools.json")) };
}

/** Deals whole tasks into parts. */
export function splitByTask(episodes: Episode[], parts: number): Episode[][] {
  const tasks = numberTasks(episodes);
  return Array.from({ length: parts }, (_, part) => episodes.filter((_, i) => tasks[i] % parts === part));
}
