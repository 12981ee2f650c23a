// The commands that redact and delete.
import { Argument } from "commander";
import { dataLayout, expandPath } from "../../storage/files/home.ts";
import { days, list, text, wholeNumber } from "../../util/flag.ts";
import { plural } from "../../util/text.ts";
import { runForget, runPrune } from "../../workflows/privacy/delete.ts";
import { DEFAULT_KEEP_SHARED, MIN_SALT_CHARS } from "../../workflows/privacy/redact/redact.ts";
import { inputOf } from "../reports/input.ts";
import { redactAndPrint } from "../reports/redact.ts";
import { commandWith } from "../terminal/command.ts";
import { consent } from "../terminal/consent.ts";
import { EXIT_ERROR } from "../terminal/exit.ts";
import { note, print, report, warn } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import { CHANGE_FLAGS, DRY_RUN_FLAG, JSON_FLAG, path, sessionCommand } from "./shared/flags.ts";
import { onPromptFlag, readsFlag } from "./shared/learn-flags.ts";

const PLACES_OPERAND = new Argument(
  "[PATH...]",
  "where to look (default: the data directory, and wherever a flag made stretto write)",
);

/** A file that could not be read or deleted may still hold data, so the command goes on but does not succeed. */
function searching(paths: string[]) {
  const onWarning = (text: string) => {
    warn(text);
    process.exitCode = EXIT_ERROR;
  };
  return { layout: dataLayout(), paths, onWarning };
}

const hasFailed = () => process.exitCode === EXIT_ERROR;
const LEFT_BEHIND = "Some files could not be read or deleted, and are still there. The warnings name them.";

export const redact = sessionCommand()
  .description(`It needs a secret salt in STRETTO_REDACT_SALT, of ${MIN_SALT_CHARS} characters or more.`)
  .requiredOption("--out <DIR>", "the folder for the copy", path)
  .option("--keep-shared <N>", "keep a value that N or more sessions hold", wholeNumber(1), DEFAULT_KEEP_SHARED)
  .option("--hash-field <A,B>", "hash these fields' values, and each word of them, however common", list)
  .option("--count-by <FIELD>", "count people, not sessions: those that share a value of FIELD count once", text)
  .option("--verify", "exit with 1 if the copy teaches another flow, or still holds a hashed value")
  .addOption(readsFlag().helpGroup("With --verify:"))
  .addOption(onPromptFlag().helpGroup("With --verify:"));

redact.action((name, flags) =>
  redactAndPrint({ ...inputOf(name, flags), out: expandPath(flags.out), hashFields: flags.hashField }),
);

export const prune = commandWith(DRY_RUN_FLAG, JSON_FLAG)
  .description("It never deletes a flow, an arbiter, the registry or a config's backup.")
  .addArgument(PLACES_OPERAND)
  .requiredOption("--older-than <DAYS>", "delete what was last changed more than DAYS ago", days);

prune.action(async (paths, flags) => {
  report(flags, await runPrune({ ...flags, ...searching(paths) }), ({ dryRun, deleted, spared }) => {
    const age = `older than ${plural(flags.olderThan, "day")}`;
    const lines = deleted.length > 0 ? [table(deleted.map(({ kind, path }) => [kind, path]))] : [];
    if (deleted.length === 0 && !hasFailed()) lines.push(`Nothing to delete that is ${age}.`);
    else lines.push(`${dryRun ? "Would delete" : "Deleted"} ${plural(deleted.length, "file")} ${age}.`);
    if (spared.length > 0) lines.push(`Spared ${plural(spared.length, "file")} of sessions that are still open.`);
    if (hasFailed()) lines.push(LEFT_BEHIND);
    return lines.join("\n");
  });
});

export const forget = commandWith(CHANGE_FLAGS)
  .description("It lists the files and asks. A flow that may be in use is only named.")
  .argument("<VALUE>", "such as an email address; matched as whole words, whatever its case")
  .addArgument(PLACES_OPERAND);

forget.action(async (value, paths, flags) => {
  const { files, deletable } = await runForget({
    ...searching(paths),
    value,
    async consent({ files, deletable }) {
      const deletes = deletable > 0 && !flags.dryRun;
      const listing = table(files.map(({ kind, path, note = "" }) => [kind, path, note]));
      if (!flags.json) print(listing);
      else if (deletes && !flags.yes) note(listing);
      return deletes && consent(`Delete ${plural(deletable, "file")}?`, flags);
    },
  });
  report(flags, { files }, () => {
    if (files.length === 0) return hasFailed() ? LEFT_BEHIND : "No file of stretto's holds that value.";
    const outcome = flags.dryRun
      ? `Would delete ${plural(deletable, "file")}.`
      : `Deleted ${plural(files.filter(({ deleted }) => deleted).length, "file")}.`;
    const kept = files.length - deletable;
    const rest = [
      kept > 0 && `The value is still in the ${plural(kept, "file")} marked as kept.`,
      hasFailed() && LEFT_BEHIND,
    ];
    return [outcome, ...rest.filter(Boolean)].join(" ");
  });
});
