import { constants, existsSync } from "node:fs";
import { access, chmod, chown, readFile, realpath, rm, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import type { SyntaxName } from "../../hosts/host.ts";
import { isFields } from "../../mcp/message.ts";
import { writeFileAtomically } from "../../storage/files/atomic.ts";
import { encodingOf, NOT_UNICODE } from "../../storage/files/encoding.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { throughLink } from "../../storage/files/links.ts";
import { causeOf, errorCode, StrettoError } from "../../util/errors.ts";
import { timeStamp } from "../../util/text.ts";
import { Document, SYNTAXES } from "./document.ts";
import { SyntaxFault } from "./syntax.ts";

const BOM = "\uFEFF";
const BOM_AT_START = /^\uFEFF/;
const UNTOUCHED = "It was left as it is. Mend it and try again.";

/** One of a host's files, as it was when we read it. */
export interface SettingsFile {
  path: string;
  /** Undefined when there is no such file yet. */
  bytes: Buffer | undefined;
  document: Document;
}

/** A missing file reads as an empty one. */
export async function readSettings(path: string, syntax: SyntaxName): Promise<SettingsFile> {
  const bytes = await readIfThere(path);
  const text = bytes ? decode(bytes, path).replace(BOM_AT_START, "") : "";
  try {
    const document = new Document(text, SYNTAXES[syntax]);
    if (!isFields(document.get([]))) throw new SyntaxFault("an object was expected", text.search(/\S/));
    return { path, bytes, document };
  } catch (error) {
    if (!(error instanceof SyntaxFault)) throw error;
    const lines = text.slice(0, error.offset).split("\n");
    const place = `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
    throw new StrettoError(`cannot read ${path}: ${place}: ${error.message}`, UNTOUCHED);
  }
}

/** Fails unless the file is still as we read it, and ours to change. */
export async function checkUnchanged({ path, bytes }: SettingsFile): Promise<void> {
  const now = await readIfThere(path);
  if (now && bytes ? !now.equals(bytes) : now !== bytes) {
    throw new StrettoError(
      `${path} has changed since it was read, so it was not overwritten`,
      "Run the command again, with --yes if the host keeps rewriting the file.",
    );
  }
  if (!now) return;
  await access(path, constants.W_OK).catch((error) => {
    throw new StrettoError(`cannot write ${path}: ${causeOf(error)}`, "Make it writable and try again.");
  });
}

/**
 * Writes new text in the file's own encoding, keeping its mode, its owner and any link to it. Empty text removes a
 * file that is not linked to.
 * Returns the path of the backup.
 */
export async function saveSettings(file: SettingsFile, text: string, layout: DataLayout): Promise<string | undefined> {
  const backup = file.bytes && (await backUp(file.path, file.bytes, layout));
  await checkUnchanged(file);
  if (!file.bytes) {
    await writeFileAtomically(file.path, text);
  } else if (text === "" && (await throughLink(file.path)) === file.path) {
    await rm(file.path);
  } else {
    const target = await realpath(file.path);
    const { mode, uid, gid } = await stat(target);
    await writeFileAtomically(target, encodeLike(file.bytes, text));
    await chmod(target, mode);
    if (process.getuid?.() === 0) await chown(target, uid, gid);
  }
  return backup;
}

/** Keeps a copy of a file's bytes in the data directory, and returns its path. */
async function backUp(path: string, bytes: Buffer, layout: DataLayout): Promise<string> {
  const time = timeStamp(Date.now());
  const backup = join(layout.backups, `${time}-${basename(path)}`);
  // Two hosts' files can have one name, and be saved in one millisecond.
  if (existsSync(backup)) return backUp(path, bytes, layout);
  await writeFileAtomically(backup, bytes);
  return backup;
}

export async function readIfThere(path: string): Promise<Buffer | undefined> {
  try {
    return await readFile(path);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw new StrettoError(`cannot read ${path}: ${causeOf(error)}`, "Check the path.");
  }
}

/** Refuses what it could not write back byte for byte. */
function decode(bytes: Buffer, path: string): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new StrettoError(`cannot read ${path}: ${NOT_UNICODE.cause}`, NOT_UNICODE.next);
  }
}

function encodeLike(original: Buffer, text: string): Buffer {
  const encoding = encodingOf(original);
  const marked = new TextDecoder(encoding, { ignoreBOM: true }).decode(original).startsWith(BOM) ? BOM + text : text;
  if (encoding === "utf-8") return Buffer.from(marked);
  const bytes = Buffer.from(marked, "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}
