// Deleting stretto's own files, by age or by a value that they hold.
import { stat } from "node:fs/promises";
import { matcherOf } from "../../core/redact/find-value.ts";
import { type DataLayout, expandPath } from "../../storage/files/home.ts";
import { readPlaces } from "../../storage/formats/places.ts";
import { findHolders, type Holder } from "../../storage/retention/holders.ts";
import { deleteFile, type OwnFile } from "../../storage/retention/own-files.ts";
import { prune } from "../../storage/retention/retention.ts";
import { causeOf, StrettoError } from "../../util/errors.ts";

interface DeleteInput {
  layout: DataLayout;
  /** Where to look. With none, it is the data directory and every other place that stretto wrote to. */
  paths: string[];
  /** Hears of each file that could not be read or deleted, and so may still hold data. */
  onWarning(text: string): void;
}

export async function runPrune(input: DeleteInput & { olderThan: number; dryRun?: boolean }) {
  const { olderThan: days, dryRun = false, onWarning } = input;
  const { deleted, spared } = await prune(await placesToSearch(input), { days, dryRun, onWarning });
  const listed = ({ path, kind, bytes }: OwnFile) => ({ path, kind: kind.name, bytes });
  return { dryRun, deleted: deleted.map(listed), spared: spared.map(listed) };
}

export interface ForgetResult {
  files: { path: string; kind: string; deleted: boolean; note?: string }[];
  /** How many of them may be deleted. The note of each other one says why it is kept. */
  deletable: number;
}

/** Finds the files that hold `value`, shows them to `consent`, and deletes them if it agrees. */
export async function runForget(
  input: DeleteInput & { value: string; consent(found: ForgetResult): Promise<boolean> },
): Promise<ForgetResult> {
  const { value, layout, onWarning } = input;
  const holds = matcherOf(value);
  if (!holds) throw new StrettoError(`cannot search for "${value}"`, "Give a value with a letter or a digit in it.");
  const holders = await findHolders(await placesToSearch(input), holds, { home: layout.home, onWarning });
  const deletable = holders.filter((holder) => !reasonToKeep(holder));
  const deleted = new Set<Holder>();
  const outcome = () => ({
    files: holders.map((it) => ({ path: it.path, kind: it.kind.name, deleted: deleted.has(it), note: noteOn(it) })),
    deletable: deletable.length,
  });
  if (holders.length > 0 && (await input.consent(outcome()))) {
    for (const holder of deletable) if (await deleteFile(holder.path, onWarning)) deleted.add(holder);
  }
  return outcome();
}

function reasonToKeep({ kind, newer }: Holder): string | undefined {
  return kind.insteadOfDeleting ?? (newer && "a later release wrote it, so upgrade stretto or delete it yourself");
}

function noteOn(holder: Holder): string | undefined {
  const reason = reasonToKeep(holder);
  if (reason) return `kept: ${reason}`;
  if (holder.isOpen) return "its session is still open, and what it logs from now on is lost too";
  return holder.byAssociation ? "belongs to a session that holds the value" : undefined;
}

async function placesToSearch({ paths, layout: { home } }: DeleteInput): Promise<string[]> {
  if (paths.length === 0) return [home, ...(await readPlaces(home))];
  for (const path of paths) {
    await stat(expandPath(path)).catch((error) => {
      throw new StrettoError(`cannot search ${path}: ${causeOf(error)}`, "Check the path.");
    });
  }
  return paths.map(expandPath);
}
