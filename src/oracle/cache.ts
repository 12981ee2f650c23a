import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { errorCode } from "../base/errors.ts";
import { FORMAT_VERSIONS } from "../base/format-versions.ts";
import { type Response, responseSchema } from "./answer.ts";

const { stretto_answer } = FORMAT_VERSIONS;
export const KEY_PATTERN = /^[0-9a-f]{64}$/;

/** Writes a file whole or not at all, which is what lets several processes share a cache. */
export type WriteWhole = (path: string, content: string) => Promise<void>;

/** Answers by the SHA-256 of their request, one file each. It is never given a state. */
export class AnswerCache {
  readonly folder: string;
  readonly #writeWhole: WriteWhole;

  constructor(folder: string, writeWhole: WriteWhole) {
    this.folder = folder;
    this.#writeWhole = writeWhole;
  }

  /** A file that is missing, damaged or of another version is a miss. */
  async get(key: string): Promise<Response | undefined> {
    try {
      const entry = JSON.parse(await readFile(this.#pathOf(key), "utf8"));
      return entry.stretto_answer === stretto_answer ? responseSchema.parse(entry) : undefined;
    } catch {
      return undefined;
    }
  }

  put(key: string, response: Response): Promise<void> {
    return this.#writeWhole(this.#pathOf(key), `${JSON.stringify({ stretto_answer, ...response })}\n`);
  }

  /** In order. A cache that was never written to has none. */
  async *keys(): AsyncGenerator<string> {
    for (const shard of (await namesIn(this.folder)).filter((name) => /^[0-9a-f]{2}$/.test(name))) {
      for (const name of await namesIn(join(this.folder, shard))) {
        const key = name.slice(0, -".json".length);
        if (name.endsWith(".json") && KEY_PATTERN.test(key) && key.startsWith(shard)) yield key;
      }
    }
  }

  #pathOf(key: string): string {
    return join(this.folder, key.slice(0, 2), `${key}.json`);
  }
}

async function namesIn(folder: string): Promise<string[]> {
  try {
    return (await readdir(folder)).sort();
  } catch (error) {
    if (errorCode(error) === "ENOENT") return [];
    throw error;
  }
}
