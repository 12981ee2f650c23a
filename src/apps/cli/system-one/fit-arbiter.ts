import { basename } from "node:path";
import type { Episode } from "../../../core/sessions/episode.ts";
import { writeArbiterFile } from "../../../integrations/system-one/arbiter/arbiter-file.ts";
import { flowLogsBeside, refit } from "../../../integrations/system-one/offline/refit.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { plural, shellWord } from "../../../util/text.ts";
import { flowPath } from "../../../workflows/inputs/flows.ts";
import { openSessions } from "../../../workflows/inputs/sessions.ts";
import { arbiterOf } from "../../../workflows/system-one/arbiter.ts";
import { commandWith } from "../../terminal/command.ts";
import { report, warn } from "../../terminal/output.ts";
import { JSON_FLAG, paths } from "../shared/flags.ts";
import { flowFlag } from "../shared/flows.ts";
import { INPUT_FLAGS, inputOf, SERVER_OPERAND } from "../shared/inputs.ts";
import { arbiterPathFor, outArbiter } from "./arbiter-of.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG)
  .description("It asks the model nothing.")
  .addArgument(SERVER_OPERAND)
  .addOption(flowFlag("inUse"))
  .option("--flow-log <FILE...>", "where decisions were logged (default: beside the session logs)", paths)
  .addOption(outArbiter);

command.action(async (name, flags) => {
  const input = inputOf(name, flags);
  const path = await flowPath(input, "inUse");
  const flow = await readFlowFile(path);
  const { predicates } = arbiterOf(flow, path);
  const episodes: Episode[] = [];
  const files: string[] = [];
  await (await openSessions(input)).scan(({ episode, file }) => {
    episodes.push(episode);
    files.push(file);
  });
  const logs = flags.flowLog ?? (await flowLogsBeside(files, warn));
  const { arbiter, ...fit } = await refit(flow, predicates, episodes, logs, warn);
  const file = flags.out ?? arbiterPathFor(path);
  await writeArbiterFile(file, arbiter, basename(path));
  report(flags, { file, model: arbiter.model, ...fit }, ({ decisions, informative, logLoss }) =>
    [
      `Fitted on ${plural(decisions, "logged decision")}.`,
      informative
        ? `On held-out tasks, log loss is ${logLoss.arbiter.toFixed(3)}, against ${logLoss.flow.toFixed(3)} for counting.`
        : "On held-out tasks the answers added nothing to counting, so they have no weight.",
      `Wrote ${file}. To use it, learn with --arbiter-from ${shellWord(file)}.`,
    ].join("\n"),
  );
});
