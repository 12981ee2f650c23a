// The workflows that write or read arbiters' files and answer bundles. None of them asks the model.
import { basename } from "node:path";
import type { Arbiter } from "../../core/flows/arbiter.ts";
import type { Episode } from "../../core/sessions/episode.ts";
import { writeArbiterFile } from "../../integrations/system-one/arbiter/arbiter-file.ts";
import { exportAnswers, importAnswers } from "../../integrations/system-one/offline/bundle.ts";
import { flowLogsBeside, refit } from "../../integrations/system-one/offline/refit.ts";
import { readFlowFile } from "../../storage/formats/flow-file.ts";
import { plural } from "../../util/text.ts";
import { type FlowInput, flowOperand, flowPath } from "../inputs/flows.ts";
import { openSessions, type SessionInput } from "../inputs/sessions.ts";
import { arbiterOf } from "./arbiter.ts";
import { type AskOptions, openCache } from "./survey.ts";

/** `name` is a flow's file or a server's name. `from` is the flow's file. */
export async function runExportArbiter(input: FlowInput & { out?: string }) {
  const { file: from } = await flowOperand(input.name, input);
  return { from, ...(await saveArbiter(arbiterOf(await readFlowFile(from), from), from, input.out)) };
}

/** Fits a flow's arbiter again, on the decisions in `flowLog` or else in the flow logs beside the sessions. */
export async function runFitArbiter(input: SessionInput & FlowInput & { flowLog?: string[]; out?: string }) {
  const path = await flowPath(input, "inUse");
  const flow = await readFlowFile(path);
  const { predicates } = arbiterOf(flow, path);
  const episodes: Episode[] = [];
  const files: string[] = [];
  await (await openSessions(input)).scan(({ episode, file }) => {
    episodes.push(episode);
    files.push(file);
  });
  const logs = input.flowLog ?? (await flowLogsBeside(files, input.onWarning));
  const { arbiter, ...fit } = await refit(flow, predicates, episodes, logs, input.onWarning);
  return { ...(await saveArbiter(arbiter, path, input.out)), ...fit };
}

/** By default, the arbiter of `shop.flow.json` goes to `shop.arbiter.json`. */
async function saveArbiter(arbiter: Arbiter, flowFile: string, out: string | undefined) {
  const file = out ?? `${flowFile.replace(/(?:\.flow)?\.json$/, "")}.arbiter.json`;
  await writeArbiterFile(file, arbiter, basename(flowFile));
  return { file, model: arbiter.model };
}

export async function runExportAnswers(input: AskOptions & { out?: string }) {
  const file = input.out ?? `answers-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}.jsonl.gz`;
  const counts = await exportAnswers(openCache(input), file);
  if (counts.damaged > 0) input.onWarning(`left out ${plural(counts.damaged, "damaged cache file")}`);
  return { file, ...counts };
}

export async function runImportAnswers(files: string[], options: AskOptions) {
  const cache = openCache(options);
  const bundles = [];
  for (const file of files) bundles.push({ file, ...(await importAnswers(cache, file, options.onWarning)) });
  return { cache: cache.folder, bundles };
}
