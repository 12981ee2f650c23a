import { plural, shellWord } from "../../util/text.ts";
import { type Redaction, type RedactionInput, runRedact } from "../../workflows/privacy/redact/redact.ts";
import type { Verification } from "../../workflows/privacy/redact/verify.ts";
import { EXIT_FINDING, interruptible } from "../terminal/exit.ts";
import { report } from "../terminal/output.ts";
import { paragraphs, table } from "../terminal/table.ts";

const MAX_FIELD_ROWS = 40;
const MAX_LEAK_ROWS = 10;

export async function redactAndPrint(input: Omit<RedactionInput, "salt" | "whileWriting"> & { json?: boolean }) {
  const interrupted = `Interrupted. The files in ${input.out} are whole, and some are missing.`;
  const redaction = await runRedact({
    ...input,
    salt: process.env.STRETTO_REDACT_SALT,
    whileWriting: (write) => interruptible(write, interrupted),
  });
  report(input, redaction, redactionInWords);
  if (redaction.verification?.passed === false) process.exitCode = EXIT_FINDING;
}

function redactionInWords(redaction: Redaction): string {
  const { out, files, leftOut, sessions, people, dropped, looksPersonal, verification } = redaction;
  const ofPeople = people === undefined ? "" : ` of ${plural(people, "person", "people")}`;
  const drops = Object.entries(dropped).map(([what, count]) => `${what} (${count})`);
  const advice = `--hash-field ${shellWord(looksPersonal.join(","))}`;
  return paragraphs(
    `Wrote ${plural(sessions, "session")}${ofPeople} to ${out}, in ${plural(files.length, "file")}.`,
    leftOut.length > 0 && `Left out ${plural(leftOut.length, "file")} that could not be read.`,
    fieldTable(redaction),
    drops.length > 0 && `Dropped what cannot be rewritten: ${drops.join(", ")}.`,
    looksPersonal.length > 0 &&
      `Some values were kept in fields that look personal. To hash them all, add:\n  ${advice}`,
    verification ? verdict(verification) : "Before you share the copy, check it with --verify.",
  );
}

function fieldTable({ fields }: Redaction): string {
  if (fields.length === 0) return "";
  const rows = fields.slice(0, MAX_FIELD_ROWS).map(({ field, hashed, kept }) => [field, `${hashed}`, `${kept}`]);
  const more = fields.length - rows.length;
  const rest = more > 0 ? `\n  and ${plural(more, "smaller field")}, which --json lists` : "";
  return `Distinct values, by field:\n${table([["Field", "Hashed", "Kept"], ...rows], "  ")}${rest}`;
}

function verdict({ leaks, lookups, flowChanges, minorChanges }: Verification): string {
  const places = leaks.slice(0, MAX_LEAK_ROWS).map(({ file, line, value }) => `  ${file}, line ${line}: ${value}`);
  const search =
    leaks.length === 0
      ? ["Verified: no hashed value is left in the copy."]
      : [`Failed: the copy still holds ${plural(leaks.length, "hashed value")}. Do not share it as it is.`, ...places];
  if (flowChanges.length > 0) {
    const advice = "Name fewer fields, lower --keep-shared, or give --tools so that declared names are kept.";
    return [
      ...search,
      "Failed: the copy teaches another flow.",
      ...flowChanges.map((text) => `  ${text}`),
      advice,
    ].join("\n");
  }
  if (minorChanges.length > 0) {
    const verified = "Verified: the copy's flow saves as much on the original sessions. It differs only in these:";
    return [...search, verified, ...minorChanges.map((text) => `  ${text}`)].join("\n");
  }
  const flows =
    lookups > 0
      ? `Verified: the copy teaches the same flow, with ${plural(lookups, "lookup")}.`
      : "Neither the copy nor the originals teach any lookup. `stretto learn` says why.";
  return [...search, flows].join("\n");
}
