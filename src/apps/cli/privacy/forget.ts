import { matcherOf } from "../../../core/redact/find-value.ts";
import { dataHome } from "../../../storage/files/home.ts";
import { findHolders, type Holder } from "../../../storage/retention/holders.ts";
import { deleteFile } from "../../../storage/retention/own-files.ts";
import { StrettoError } from "../../../util/errors.ts";
import { plural } from "../../../util/text.ts";
import { commandWith } from "../../terminal/command.ts";
import { consent } from "../../terminal/consent.ts";
import { note, print, report } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import { CHANGE_FLAGS } from "../shared/flags.ts";
import { warnAndFail as onWarning, PLACES_OPERAND, placesToSearch } from "./places.ts";

export const command = commandWith(CHANGE_FLAGS)
  .description("It lists the files and asks. A flow that may be in use is only named.")
  .argument("<VALUE>", "such as an email address; matched as whole words, whatever its case")
  .addArgument(PLACES_OPERAND);

command.action(async (value, paths, flags) => {
  const holds = matcherOf(value);
  if (!holds) throw new StrettoError(`cannot search for "${value}"`, "Give a value with a letter or a digit in it.");
  const holders = await findHolders(await placesToSearch(paths), holds, { home: dataHome(), onWarning });
  const doomed = holders.filter((holder) => !insteadOfDeleting(holder));
  const asks = doomed.length > 0 && !flags.yes && !flags.dryRun;
  if (holders.length > 0 && (asks || !flags.json)) (flags.json ? note : print)(listing(holders));

  const deleted = new Set<Holder>();
  if (!flags.dryRun && (!asks || (await consent(`Delete ${plural(doomed.length, "file")}?`, flags)))) {
    for (const holder of doomed) if (await deleteFile(holder.path, onWarning)) deleted.add(holder);
  }
  const files = holders.map((holder) => ({
    path: holder.path,
    kind: holder.kind.name,
    deleted: deleted.has(holder),
    note: noteOn(holder),
  }));
  report(flags, { files }, () => {
    if (holders.length === 0) return "No file of stretto's holds that value.";
    const outcome = flags.dryRun
      ? `Would delete ${plural(doomed.length, "file")}.`
      : `Deleted ${plural(deleted.size, "file")}.`;
    const kept = holders.length - doomed.length;
    return kept > 0 ? `${outcome} The value is still in the ${plural(kept, "file")} marked as kept.` : outcome;
  });
});

function listing(holders: Holder[]): string {
  return table(holders.map((holder) => [holder.kind.name, holder.path, noteOn(holder) ?? ""]));
}

function insteadOfDeleting({ kind, newer }: Holder): string | undefined {
  return kind.insteadOfDeleting ?? (newer && "a later release wrote it, so upgrade stretto or delete it yourself");
}

function noteOn(holder: Holder): string | undefined {
  const instead = insteadOfDeleting(holder);
  if (instead) return `kept: ${instead}`;
  if (holder.isOpen) return "its session is still open, and what it logs from now on is lost too";
  return holder.byAssociation ? "belongs to a session that holds the value" : undefined;
}
