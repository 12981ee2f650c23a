import { replayPage } from "../../../core/evaluate/page/page.ts";
import {
  type ReplayReport,
  replay,
  replayReport,
  SWEEP_THRESHOLDS,
  type SweepPoint,
  sweep,
} from "../../../core/evaluate/replay.ts";
import type { Flow } from "../../../core/flows/format.ts";
import { trainedOn } from "../../../core/learn/sample.ts";
import type { ReplayOptions } from "../../../core/replay/setup.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { FLAGS as PROXY } from "../../../integrations/proxy/flags.ts";
import { writeFileAtomically } from "../../../storage/files/atomic.ts";
import { claimOutput } from "../../../storage/files/output-file.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { arbiterOf, replayByArbiter } from "../../../workflows/system-one/arbiter.ts";
import { commandWith, proxyOption } from "../../terminal/command.ts";
import { note, report, showProgress, warn } from "../../terminal/output.ts";
import { JSON_FLAG, path } from "../shared/flags.ts";
import { flowFlag, flowPath } from "../shared/flows.ts";
import { INPUT_FLAGS, readInputs, SERVER_OPERAND } from "../shared/inputs.ts";
import { POLICY_FLAGS, POLICY_HEADING, policyOf } from "../shared/policy-flags.ts";
import { asking, oracleFlags } from "../system-one/flags.ts";
import { replayInWords } from "./replay-text.ts";

const PAGE = { title: "a replay's page", opening: /^<!doctype html>.*<title>Replay of /s };

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, POLICY_FLAGS, oracleFlags("decide by the flow's arbiter"))
  .addArgument(SERVER_OPERAND)
  .addOption(flowFlag("candidate"))
  .option("--html <FILE>", "also write the report as one page with plots", path)
  .addOption(
    proxyOption("--flow-decider <arbiter|reach|habit>", {
      ...PROXY.flowDecider,
      about: "what gives each lookup its chance (default: reach, which asks no model)",
    }).helpGroup(POLICY_HEADING),
  );

command.action(async (name, flags) => {
  const file = flowPath(name, flags, "candidate");
  const flow = await readFlowFile(file);
  const decider = flags.flowDecider ?? (flags.oracle ? "arbiter" : undefined);
  const arbiter = decider === "arbiter" ? arbiterOf(flow, file) : undefined;
  if (flow.arbiter && !decider) note("This replay decides by reach. To ask the model, add --flow-decider arbiter.");
  const page = flags.html && (await claimOutput(flags.html, PAGE));
  const { episodes, tools } = await readInputs(name, flags);
  if (episodes.some((episode) => trainedOn(flow, episode))) {
    warn("some of these sessions trained the flow, so the figures flatter it");
  }
  if (episodes.some(({ mode }) => mode === "serve")) {
    warn("some sessions were served; the turns that were saved in them are not counted again");
  }
  const policy = { tools, decider: decider === "arbiter" ? undefined : decider, ...policyOf(flags) };
  const data = arbiter
    ? await replayByArbiter(flow, arbiter, episodes, policy, asking(flags))
    : byCounts(flow, episodes, policy);
  report(flags, data, replayInWords);
  if (!page) return;
  await writeFileAtomically(page, replayPage(data, flow.domain));
  note(`Wrote ${flags.html}.`);
});

function byCounts(flow: Flow, episodes: Episode[], policy: ReplayOptions): ReplayReport {
  const score = replay(flow, episodes, policy);
  const points: SweepPoint[] = [];
  for (const point of sweep(flow, episodes, policy)) {
    showProgress("Trying thresholds", points.push(point), SWEEP_THRESHOLDS.length);
  }
  return replayReport(flow, policy, score, points);
}
