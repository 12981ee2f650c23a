import { replay as replayFlow } from "../../core/evaluate/replay.ts";
import { netTurns } from "../../core/flows/costs.ts";
import { learnFlow } from "../../core/learn/learn.ts";
import { TrainingSample } from "../../core/learn/sample.ts";
import { ToolCatalog } from "../../core/sessions/tool-catalog.ts";
import { checkedFlow, checkedNumber, checkedTools } from "../../integrations/functions/checks.ts";
import type {
  Episode,
  Flow,
  Learned,
  LearnOptions,
  ReadOptions,
  Replayed,
  ReplayOptions,
  Sessions,
} from "../../integrations/functions/types.ts";
import { expandPath } from "../../storage/files/home.ts";
import { readFlowFile, writeFlowFile } from "../../storage/formats/flow-file.ts";
import { readSessions as readFiles } from "../../storage/importers/sessions.ts";
import { printable } from "../../util/text.ts";

export type * from "../../integrations/functions/types.ts";
export { wrapCallTool } from "../../integrations/functions/wrap.ts";
export { StrettoError } from "../../util/errors.ts";

/** Streams the sessions in files and folders, of any format that `stretto learn` reads. */
export async function* readSessions(paths: string | string[], options: ReadOptions = {}): AsyncGenerator<Episode> {
  const { server, onWarning = (message) => console.warn(`stretto: warning: ${printable(message)}`) } = options;
  for await (const { episode } of readFiles([paths].flat().map(expandPath), { server, onWarning })) yield episode;
}

/** Learns a flow, as `stretto learn` does. */
export async function learn(sessions: Sessions, options: LearnOptions = {}): Promise<Learned> {
  const { reads = [], constants, followLinks, features } = options;
  const costs = {
    turn: checkedNumber("costs.turn", options.costs?.turn, Number.MIN_VALUE),
    detour: checkedNumber("costs.detour", options.costs?.detour),
  };
  const catalog = new ToolCatalog(checkedTools(options.tools ?? []));
  const sample = new TrainingSample();
  for await (const episode of sessions) {
    catalog.add(episode);
    if (episode.steps.length > 0) sample.add(episode);
  }
  const listed = catalog.tools();
  const unlisted = reads.filter((name) => !listed.some((tool) => tool.name === name)).map((name) => ({ name }));
  const tools = [...listed, ...unlisted];
  const { flow, estimates, shortfall } = learnFlow(sample, { tools, reads, constants, followLinks, features, costs });
  const { saved = 0, detours = 0, turns = 1 } = estimates.with_conversation ?? estimates.without_conversation ?? {};
  const estimate = { saved: saved / turns, net: netTurns(flow.costs, saved, detours) / turns };
  return { flow, estimate, ...(shortfall && { shortfall }) };
}

/** Reads and checks a flow file. */
export function loadFlow(path: string): Promise<Flow> {
  return readFlowFile(expandPath(path));
}

/** Writes a flow file whole, readable by its owner alone. */
export async function saveFlow(path: string, flow: Flow): Promise<void> {
  await writeFlowFile(expandPath(path), checkedFlow(flow));
}

/** Scores a flow on sessions, as `stretto replay` does. It assumes that an agent skips a call whose result it has. */
export async function replay(flow: Flow, sessions: Sessions, options: ReplayOptions = {}): Promise<Replayed> {
  const threshold = checkedNumber("threshold", options.threshold, 0, 1);
  const catalog = new ToolCatalog(checkedTools(options.tools ?? []));
  const episodes: Episode[] = [];
  for await (const episode of sessions) {
    catalog.add(episode);
    if (episode.steps.length > 0) episodes.push(episode);
  }
  const score = replayFlow(checkedFlow(flow), episodes, { tools: catalog.tools(), threshold });
  const { turns, savedTurns, lookups, detours, ceiling, saved, net } = score;
  return { sessions: score.sessions, turns, savedTurns, lookups, detours, ceiling, saved, net };
}
