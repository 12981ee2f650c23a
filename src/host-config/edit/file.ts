import { constants, existsSync } from "node:fs";
import { access, appendFile, chmod, chown, readFile, realpath, rm, stat, truncate, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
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

export const changedMeanwhile = (path: string) =>
  new StrettoError(`${path} has changed since it was read, so it was not overwritten`, "Run the command again.");

/** Fails unless the file is still as we read it, and ours to change. */
export async function checkUnchanged({ path, bytes }: SettingsFile): Promise<void> {
  const now = await readIfThere(path);
  if (!isDeepStrictEqual(now, bytes)) throw changedMeanwhile(path);
  if (!now) return;
  await access(path, constants.W_OK).catch((error) => {
    throw new StrettoError(`cannot write ${path}: ${causeOf(error)}`, "Make it writable and try again.");
  });
}

/**
 * Writes new text in the file's own encoding, keeping its mode, its owner and any link to it. Empty text removes a
 * file that is not linked to.
 */
export async function saveSettings(file: SettingsFile, text: string, layout: DataLayout): Promise<void> {
  await checkUnchanged(file);
  if (!file.bytes) return writeFileAtomically(file.path, text);
  if (text === "" && (await throughLink(file.path)) === file.path) return rm(file.path);
  const target = await realpath(file.path);
  const { mode, uid, gid } = await stat(target);
  const bytes = encodeLike(file.bytes, text);
  try {
    // A config holds secrets, and a temporary file that a killed run left in a project could be committed.
    await writeFileAtomically(target, bytes, { temporaryFolder: layout.backups });
  } catch {
    // The disk is full, or the data directory is on another one.
    return overwrite(target, file.bytes, bytes).catch((error) => {
      throw new StrettoError(`cannot write ${file.path}: ${causeOf(error)}`, "It was left as it is.");
    });
  }
  await chmod(target, mode);
  // Only root may give a file away, but anyone may keep a group of their own.
  await chown(target, uid, gid).catch(() => {});
}

/** Writes a file in place, padded with spaces so that it parses after each step. Shrinking one needs no free space. */
async function overwrite(path: string, old: Buffer, bytes: Buffer): Promise<void> {
  const space = encodeLike(old, " ").subarray(encodeLike(old, "").length);
  const padded = (start: Buffer, length: number) => Buffer.concat([start, Buffer.alloc(length - start.length, space)]);
  const length = Math.max(old.length, bytes.length);
  await appendFile(path, padded(old, length).subarray(old.length)).catch(async (error) => {
    await truncate(path, old.length);
    throw error;
  });
  await writeFile(path, padded(bytes, length), { flag: "r+", flush: true });
  await truncate(path, bytes.length);
}

/** Keeps a copy of a file in the data directory, if there is a file, and returns its path. */
export async function backUp(file: SettingsFile, layout: DataLayout): Promise<string | undefined> {
  if (!file.bytes) return undefined;
  const backup = join(layout.backups, `${timeStamp(Date.now())}-${basename(file.path)}`);
  // Two hosts' files can have one name, and be saved in one millisecond.
  if (existsSync(backup)) return backUp(file, layout);
  await writeFileAtomically(backup, file.bytes);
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
