import type { OwnFile } from "../../../storage/retention/own-files.ts";
import { prune } from "../../../storage/retention/retention.ts";
import { days } from "../../../util/flag.ts";
import { plural } from "../../../util/text.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import { DRY_RUN_FLAG, JSON_FLAG } from "../shared/flags.ts";
import { warnAndFail as onWarning, PLACES_OPERAND, placesToSearch } from "./places.ts";

export const command = commandWith(DRY_RUN_FLAG, JSON_FLAG)
  .description("It never deletes a flow, an arbiter, the registry or a config's backup.")
  .addArgument(PLACES_OPERAND)
  .requiredOption("--older-than <DAYS>", "delete what was last changed more than DAYS ago", days);

command.action(async (paths, flags) => {
  const { olderThan, dryRun = false } = flags;
  const pruned = await prune(await placesToSearch(paths), { days: olderThan, dryRun, onWarning });
  const listed = ({ path, kind, bytes }: OwnFile) => ({ path, kind: kind.name, bytes });
  const data = { dryRun, deleted: pruned.deleted.map(listed), spared: pruned.spared.map(listed) };
  report(flags, data, ({ deleted, spared }) => {
    const age = `older than ${plural(olderThan, "day")}`;
    const lines = deleted.length > 0 ? [table(deleted.map(({ kind, path }) => [kind, path]))] : [];
    if (deleted.length === 0) lines.push(`Nothing to delete that is ${age}.`);
    else lines.push(`${dryRun ? "Would delete" : "Deleted"} ${plural(deleted.length, "file")} ${age}.`);
    if (spared.length > 0) lines.push(`Spared ${plural(spared.length, "file")} of sessions that are still open.`);
    return lines.join("\n");
  });
});
