import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { writeFileAtomically } from "../../../storage/files/atomic.ts";
import { errorCode, StrettoError } from "../../../util/errors.ts";
import { FORMAT_VERSIONS, refuseNewer } from "../../../util/format-versions.ts";
import { type OracleResponse, responseSchema } from "./answer.ts";

const { stretto_answer } = FORMAT_VERSIONS;
export const KEY_PATTERN = /^[0-9a-f]{64}$/;

/** Answers by the SHA-256 of their request, one file each. It is never given a state. */
export class AnswerCache {
  readonly folder: string;
  readonly #warn: (text: string) => void;
  #hasMetNewer = false;

  /** `warn` hears of the first answer that a later release wrote. */
  constructor(folder: string, warn: (text: string) => void) {
    this.folder = folder;
    this.#warn = warn;
  }

  /** A file that is missing, damaged or of another version is a miss. */
  async get(key: string): Promise<OracleResponse | undefined> {
    const found = await this.find(key);
    return found === "newer" ? undefined : found;
  }

  /** As `get`, but it tells a later release's answer from one that is missing or damaged. */
  async find(key: string): Promise<OracleResponse | "newer" | undefined> {
    const path = this.#pathOf(key);
    try {
      const entry = JSON.parse(await readFile(path, "utf8"));
      refuseNewer(entry, `the cached answer ${path}`);
      return entry.stretto_answer === stretto_answer ? responseSchema.parse(entry) : undefined;
    } catch (error) {
      if (!(error instanceof StrettoError)) return undefined;
      if (!this.#hasMetNewer) this.#warn(`${error.message} Until then, such answers are neither used nor replaced.`);
      this.#hasMetNewer = true;
      return "newer";
    }
  }

  async put(key: string, response: OracleResponse): Promise<void> {
    if ((await this.find(key)) === "newer") return;
    await writeFileAtomically(this.#pathOf(key), `${JSON.stringify({ stretto_answer, ...response })}\n`);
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
  const names = await readdir(folder).catch((error) => (errorCode(error) === "ENOENT" ? [] : Promise.reject(error)));
  return names.sort();
}
