// The commands that ask the System-One model, and move its answers.
import { FLAGS as PROXY } from "../../integrations/proxy/flags.ts";
import { list } from "../../util/flag.ts";
import { plural, shellWord } from "../../util/text.ts";
import { runAsk, runConfirm, runMatch } from "../../workflows/system-one/ask.ts";
import {
  runExportAnswers,
  runExportArbiter,
  runFitArbiter,
  runImportAnswers,
} from "../../workflows/system-one/files.ts";
import { confirmationsInWords } from "../reports/confirm.ts";
import { inputOf } from "../reports/input.ts";
import { matchesInWords } from "../reports/system-one.ts";
import { commandWith, proxyOption } from "../terminal/command.ts";
import { print, report } from "../terminal/output.ts";
import { FLOW_OPERAND, flowFlag, JSON_FLAG, outFile, paths, sessionCommand } from "./shared/flags.ts";
import { CACHE_FLAG, JUDGED_TOOLS_FLAG, oracleFlags, outArbiter } from "./shared/oracle-flags.ts";

export const confirm = sessionCommand(JUDGED_TOOLS_FLAG, oracleFlags("also ask the model whether the user agreed"))
  .description("It reports where the judge's checks disagree. Two of the three need no model.")
  .addOption(proxyOption("--confirm-threshold <P>", PROXY.confirmThreshold));

confirm.action(async (name, flags) => {
  const { result, stopped } = await runConfirm(inputOf(name, flags));
  report(flags, result, confirmationsInWords);
  if (stopped) throw stopped;
});

export const match = sessionCommand(JUDGED_TOOLS_FLAG, oracleFlags()).description(
  "It scores the model's answers against the agent's choices.",
);

match.action(async (name, flags) => {
  const { result, stopped } = await runMatch(inputOf(name, flags));
  report(flags, result, matchesInWords);
  if (stopped) throw stopped;
});

// These states are the user's own, so any field name may be omitted.
export const ask = commandWith(oracleFlags(undefined, list))
  .description("It prints one line of JSON for each, in order.")
  .argument("<FILE>", "one {state, questions} object a line, as --oracle-dump writes them")
  .option("--json", "changes nothing, since the answers are always JSON");

ask.action(async (file, flags) => {
  const { result, stopped } = await runAsk(file, inputOf(undefined, flags));
  for (const answer of result) print(JSON.stringify(answer));
  if (stopped) throw stopped;
});

export const exportArbiter = commandWith(JSON_FLAG)
  .description("The file is for --arbiter-from, and holds no session data.")
  .addArgument(FLOW_OPERAND)
  .addOption(flowFlag("candidate"))
  .addOption(outArbiter);

exportArbiter.action(async (given, flags) => {
  const { from, ...written } = await runExportArbiter(inputOf(given, flags));
  report(flags, written, ({ file }) => `Wrote the arbiter of ${from} to ${file}.`);
});

export const fitArbiter = sessionCommand()
  .description("It asks the model nothing.")
  .addOption(flowFlag("inUse"))
  .option("--flow-log <FILE...>", "where decisions were logged (default: beside the session logs)", paths)
  .addOption(outArbiter);

fitArbiter.action(async (name, flags) => {
  report(flags, await runFitArbiter(inputOf(name, flags)), ({ file, decisions, informative, logLoss }) =>
    [
      `Fitted on ${plural(decisions, "logged decision")}.`,
      informative
        ? `On held-out tasks, log loss is ${logLoss.arbiter.toFixed(3)}, against ${logLoss.flow.toFixed(3)} for counting.`
        : "On held-out tasks the answers added nothing to counting, so they have no weight.",
      `Wrote ${file}. To use it, learn with --arbiter-from ${shellWord(file)}.`,
    ].join("\n"),
  );
});

export const exportAnswers = commandWith(JSON_FLAG, CACHE_FLAG)
  .description("It holds request keys and answers, and no states.")
  .addOption(outFile("the bundle", "answers-TIME.jsonl.gz"));

exportAnswers.action(async (flags) => {
  const written = await runExportAnswers(inputOf(undefined, flags));
  report(flags, written, ({ answers, file }) => `Wrote ${plural(answers, "answer")} to ${file}.`);
});

export const importAnswers = commandWith(JSON_FLAG, CACHE_FLAG)
  .description("They are then not paid for again.")
  .argument("<FILE...>", "bundles that export-answers wrote");

importAnswers.action(async (files, flags) => {
  const imports = await runImportAnswers(files, inputOf(undefined, flags));
  const lines = imports.bundles.map(({ file, imported, alreadyCached }) => {
    return `Imported ${plural(imported, "answer")} from ${file}; the cache already had ${alreadyCached}.`;
  });
  report(flags, imports, () => lines.join("\n"));
});
