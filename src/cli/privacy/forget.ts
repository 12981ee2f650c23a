import { Command } from "commander";
import { StrettoError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { Holder } from "../../store/holders.ts";
import { dataHome } from "../../store/home.ts";
import { jsonOption, withExamples } from "../options.ts";
import { note, print, report, table, warn } from "../output.ts";
import { consent } from "../setup/consent.ts";
import { placesArgument, placesToSearch } from "./places.ts";

interface Options {
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

export function forgetCommand(): Command {
  const command = new Command("forget")
    .description("Delete every file of stretto's that holds a value, such as a customer's email address")
    .argument("<VALUE>", "matched as whole words, whatever its case")
    .addArgument(placesArgument())
    .option("-y, --yes", "delete without asking")
    .option("--dry-run", "list the files, and delete nothing")
    .addOption(jsonOption())
    .action(run);
  return withExamples(command, "stretto forget ann@example.com", 'stretto forget "Ann Lee" ./logs --dry-run');
}

async function run(value: string, paths: string[], options: Options): Promise<void> {
  const [{ matcherOf }, { findHolders }, { deleteFile }] = await Promise.all([
    import("../../privacy/find-value.ts"),
    import("../../store/holders.ts"),
    import("../../store/own-files.ts"),
  ]);
  const holds = matcherOf(value);
  if (!holds) throw new StrettoError(`cannot search for "${value}"`, "Give a value with a letter or a digit in it.");
  const onWarning = (text: string) => {
    warn(text);
    process.exitCode = 2;
  };
  const holders = await findHolders(await placesToSearch(paths), holds, { home: dataHome(), onWarning });
  const doomed = holders.filter(({ kind }) => !kind.insteadOfDeleting);
  const asks = doomed.length > 0 && !options.yes && !options.dryRun;
  if (holders.length > 0 && (asks || !options.json)) (options.json ? note : print)(listing(holders));

  const deleted = new Set<Holder>();
  if (!options.dryRun && (!asks || (await consent(`Delete ${plural(doomed.length, "file")}?`, options)))) {
    for (const holder of doomed) if (await deleteFile(holder.path, onWarning)) deleted.add(holder);
  }
  const files = holders.map((holder) => ({
    path: holder.path,
    kind: holder.kind.name,
    deleted: deleted.has(holder),
    note: noteOn(holder),
  }));
  report(options, { files }, () => {
    if (holders.length === 0) return "No file of stretto's holds that value.";
    const outcome = options.dryRun
      ? `Would delete ${plural(doomed.length, "file")}.`
      : `Deleted ${plural(deleted.size, "file")}.`;
    const kept = holders.length - doomed.length;
    return kept > 0 ? `${outcome} The value is still in the ${plural(kept, "file")} marked as kept.` : outcome;
  });
}

function listing(holders: Holder[]): string {
  return table(holders.map((holder) => [holder.kind.name, holder.path, noteOn(holder) ?? ""]));
}

function noteOn({ kind, isOpen, byAssociation }: Holder): string | undefined {
  if (kind.insteadOfDeleting) return `kept: ${kind.insteadOfDeleting}`;
  if (isOpen) return "its session is still open, and what it logs from now on is lost too";
  return byAssociation ? "belongs to a session that holds the value" : undefined;
}
