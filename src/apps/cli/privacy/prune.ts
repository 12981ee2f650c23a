import { days } from "../../../util/flag.ts";
import { plural } from "../../../util/text.ts";
import { runPrune } from "../../../workflows/privacy/delete.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import { DRY_RUN_FLAG, JSON_FLAG } from "../shared/flags.ts";
import { PLACES_OPERAND, searching } from "./places.ts";

export const command = commandWith(DRY_RUN_FLAG, JSON_FLAG)
  .description("It never deletes a flow, an arbiter, the registry or a config's backup.")
  .addArgument(PLACES_OPERAND)
  .requiredOption("--older-than <DAYS>", "delete what was last changed more than DAYS ago", days);

command.action(async (paths, flags) => {
  report(flags, await runPrune({ ...flags, ...searching(paths) }), ({ dryRun, deleted, spared }) => {
    const age = `older than ${plural(flags.olderThan, "day")}`;
    const lines = deleted.length > 0 ? [table(deleted.map(({ kind, path }) => [kind, path]))] : [];
    if (deleted.length === 0) lines.push(`Nothing to delete that is ${age}.`);
    else lines.push(`${dryRun ? "Would delete" : "Deleted"} ${plural(deleted.length, "file")} ${age}.`);
    if (spared.length > 0) lines.push(`Spared ${plural(spared.length, "file")} of sessions that are still open.`);
    return lines.join("\n");
  });
});
