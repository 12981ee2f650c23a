import { Command } from "commander";
import { plural } from "../../base/text.ts";
import type { OwnFile } from "../../store/own-files.ts";
import { jsonOption, numberBetween, withExamples } from "../options.ts";
import { report, table, warn } from "../output.ts";
import { placesArgument, placesToSearch } from "./places.ts";

interface Options {
  olderThan: number;
  dryRun?: boolean;
  json?: boolean;
}

export function pruneCommand(): Command {
  const command = new Command("prune")
    .description("Delete old logs and cached answers")
    .addArgument(placesArgument())
    .requiredOption("--older-than <DAYS>", "delete what was last changed more than DAYS ago", numberBetween(0))
    .option("--dry-run", "list the files, and delete nothing")
    .addOption(jsonOption())
    .action(run);
  return withExamples(command, "stretto prune --older-than 30 --dry-run", "stretto prune --older-than 7 ./logs");
}

async function run(paths: string[], options: Options): Promise<void> {
  const { prune } = await import("../../store/retention.ts");
  const { olderThan: days, dryRun = false } = options;
  const onWarning = (text: string) => {
    warn(text);
    process.exitCode = 2;
  };
  const pruned = await prune(await placesToSearch(paths), { days, dryRun, onWarning });
  const listed = ({ path, kind, bytes }: OwnFile) => ({ path, kind: kind.name, bytes });
  const data = { dryRun, deleted: pruned.deleted.map(listed), spared: pruned.spared.map(listed) };
  report(options, data, ({ deleted, spared }) => {
    const age = `older than ${plural(days, "day")}`;
    const lines = deleted.length > 0 ? [table(deleted.map(({ kind, path }) => [kind, path]))] : [];
    if (deleted.length === 0) lines.push(`Nothing to delete that is ${age}.`);
    else lines.push(`${dryRun ? "Would delete" : "Deleted"} ${plural(deleted.length, "file")} ${age}.`);
    if (spared.length > 0) lines.push(`Spared ${plural(spared.length, "file")} of sessions that are still open.`);
    return lines.join("\n");
  });
}
