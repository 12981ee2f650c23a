import { plural } from "../../../util/text.ts";
import { runForget } from "../../../workflows/privacy/delete.ts";
import { commandWith } from "../../terminal/command.ts";
import { consent } from "../../terminal/consent.ts";
import { note, print, report } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import { CHANGE_FLAGS } from "../shared/flags.ts";
import { PLACES_OPERAND, searching } from "./places.ts";

export const command = commandWith(CHANGE_FLAGS)
  .description("It lists the files and asks. A flow that may be in use is only named.")
  .argument("<VALUE>", "such as an email address; matched as whole words, whatever its case")
  .addArgument(PLACES_OPERAND);

command.action(async (value, paths, flags) => {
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
    if (files.length === 0) return "No file of stretto's holds that value.";
    const outcome = flags.dryRun
      ? `Would delete ${plural(deletable, "file")}.`
      : `Deleted ${plural(files.filter(({ deleted }) => deleted).length, "file")}.`;
    const kept = files.length - deletable;
    return kept > 0 ? `${outcome} The value is still in the ${plural(kept, "file")} marked as kept.` : outcome;
  });
});
