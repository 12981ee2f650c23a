// Records of our edits, so that undoing one restores the original bytes and not only the original values.

import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { tryParseJson } from "../../core/json/json.ts";
import { isFields } from "../../mcp/message.ts";
import { writeFileAtomically } from "../../storage/files/atomic.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { FORMAT_VERSIONS, refuseNewer } from "../../util/format-versions.ts";
import type { Document } from "./document.ts";
import { readIfThere } from "./file.ts";
import { type KeyPath, SyntaxFault } from "./syntax.ts";

const { stretto_undo } = FORMAT_VERSIONS;

/** The stretch of text that an edit changed. */
interface Patch {
  before: string;
  after: string;
}

/** The records that a plan uses up and makes. Nothing is written until `save`. */
export class UndoRecords {
  readonly #layout: DataLayout;
  readonly #file: string;
  readonly #pending = new Map<string, Patch | undefined>();

  constructor(layout: DataLayout, file: string) {
    this.#layout = layout;
    this.#file = file;
  }

  /** Notes how to get back from `edited` to `original`, which differ at `path`. */
  async remember(path: KeyPath, original: Document, edited: Document): Promise<void> {
    const record = this.#recordPath(path, edited);
    await readRecord(record);
    this.#pending.set(record, patchBetween(original.text, edited.text));
  }

  /**
   * The document as it was before our edit at `path`, with all that the user has changed elsewhere since.
   * Undefined when they have changed that part too, or the record is gone.
   */
  async recall(path: KeyPath, document: Document): Promise<Document | undefined> {
    const record = this.#recordPath(path, document);
    const stored = await readRecord(record);
    this.#pending.set(record, undefined);
    if (!isFields(stored) || stored.stretto_undo !== stretto_undo) return undefined;
    const { before, after } = stored;
    if (typeof before !== "string" || typeof after !== "string" || after === "") return undefined;
    const { text } = document;
    // Two projects in one file can hold the same entry, so the right place is the one that changes this path.
    for (let at = text.indexOf(after); at >= 0; at = text.indexOf(after, at + 1)) {
      const restored = tryText(document, text.slice(0, at) + before + text.slice(at + after.length));
      if (restored && this.#recordPath(path, restored) !== record) return restored;
    }
    return undefined;
  }

  async save(): Promise<void> {
    for (const [record, patch] of this.#pending) {
      if (patch) await writeFileAtomically(record, JSON.stringify({ stretto_undo, ...patch }));
      else await rm(record, { force: true });
    }
  }

  /** Named by what stands at the path, so a record applies only while that is as we left it. */
  #recordPath(path: KeyPath, document: Document): string {
    const hash = createHash("sha256").update(JSON.stringify([this.#file, path, document.get(path)]));
    return join(this.#layout.backups, `${hash.digest("hex").slice(0, 32)}.undo.json`);
  }
}

/** Refuses a later release's record while the plan is being made, so that it is neither replaced nor used up. */
async function readRecord(path: string): Promise<unknown> {
  const stored = tryParseJson((await readIfThere(path))?.toString() ?? "");
  refuseNewer(stored, `the undo record ${path}`);
  return stored;
}

function patchBetween(before: string, after: string): Patch {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { before: before.slice(head, before.length - tail), after: after.slice(head, after.length - tail) };
}

function tryText(document: Document, text: string): Document | undefined {
  try {
    return document.withText(text);
  } catch (error) {
    if (error instanceof SyntaxFault) return undefined;
    throw error;
  }
}
