import { REPLAY_CAVEAT, replayTables } from "../../../core/evaluate/tables.ts";
import { amount, share, text } from "../../../util/flag.ts";
import { plural } from "../../../util/text.ts";
import { runCompile } from "../../../workflows/compile.ts";
import { learnInWords } from "../../reports/learn.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import { JSON_FLAG, path } from "../shared/flags.ts";
import { outFlow } from "../shared/flows.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";
import { ARBITER_FLAGS } from "../system-one/flags.ts";
import { LEARN_FLAGS, trainingInputOf } from "./learn-flags.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, LEARN_FLAGS, ARBITER_FLAGS)
  .addArgument(SERVER_OPERAND)
  .option("--split <FILE>", 'the task split, as {"train": [ids], "test": [ids]}, where the results hold none', path)
  .option("--test-share <SHARE>", "the share of tasks to hold out, where there is no split", share, 0.3)
  .option("--min-reward <N>", "learn only from sessions with this reward or more, or none", amount, 1)
  .addOption(outFlow)
  .option("--goal <TEXT>", "what the flow is for; an arbiter sends it to the model as flow_goal", text);

command.action(async (name, flags) => {
  const compiled = await runCompile(trainingInputOf(name, flags));
  report(flags, compiled, ({ belowReward }) => {
    const leftOut = belowReward > 0 ? `Left out ${plural(belowReward, "training session")} below --min-reward.\n` : "";
    return leftOut + learnInWords(compiled, flags, ["", heldOutInWords(compiled)]);
  });
});

function heldOutInWords({ heldOut, split }: Awaited<ReturnType<typeof runCompile>>): string {
  if (!heldOut) return "No task was held out, so the flow was not scored.";
  const { scope, headline } = replayTables(heldOut);
  const how = split === "given" ? "by the benchmark's split" : "by a fixed draw, since no split was given";
  return `Held out ${how}: ${scope}.\n${table(headline, "  ")}\n\n${REPLAY_CAVEAT}`;
}
