import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { LimitsStore, ServerLimits } from "../../runtime/pacing/limits.ts";
import { causeOf } from "../../util/errors.ts";
import { FORMAT_VERSIONS, newerNotice } from "../../util/format-versions.ts";
import { PRIVATE_FILE_MODE, PRIVATE_FOLDER_MODE } from "../files/atomic.ts";

const { stretto_limits } = FORMAT_VERSIONS;
/** Hidden, so that nothing takes its files for sessions. */
const FOLDER = ".limits";

const count = z.int().min(0);
const time = z.number().min(0).max(8.64e15);
const limitsSchema = z.object({
  slow_tools: z.array(z.object({ tool: z.string(), ms: z.number().min(0) })),
  at_once: z.object({ calls: z.int().min(1), rounds: count }).optional(),
  pause: z.object({ why: z.enum(["refused", "slowed"]), until_unix_ms: time, count }).optional(),
  rate: z.object({ per_minute: count, per_second: count, until_unix_ms: time, count }).optional(),
  lookups_unix_ms: z.array(time).optional(),
});

const textOf = (limits: ServerLimits) => `${JSON.stringify({ stretto_limits, ...limits })}\n`;
const NOTHING_KNOWN = textOf({ slow_tools: [] });

/** One server's limits. There is no file until something is known, and deleting it forgets all. */
export class LimitsFile implements LimitsStore {
  readonly #path: string;
  readonly #warn: (text: string) => void;
  /** What the file held when it was last read or written. */
  #text = NOTHING_KNOWN;
  #isUnusable = false;

  /** `server` is whatever tells this server from others that use the folder. */
  constructor(folder: string, server: unknown, warn: (text: string) => void) {
    const name = createHash("sha256").update(JSON.stringify(server)).digest("hex").slice(0, 16);
    this.#path = join(folder, FOLDER, `${name}.json`);
    this.#warn = warn;
  }

  readIfChanged(): ServerLimits | undefined {
    if (this.#isUnusable) return undefined;
    try {
      const text = existsSync(this.#path) ? readFileSync(this.#path, "utf8") : NOTHING_KNOWN;
      if (text === this.#text) return undefined;
      this.#text = text;
      const newer = newerNotice(text, this.#path);
      return newer ? void this.#giveUp(newer) : parseLimits(text);
    } catch (error) {
      return void this.#giveUp(`cannot read ${this.#path}: ${causeOf(error)}.`);
    }
  }

  /** It is small and is not flushed, so it is written at once: a host may kill us right after the next result. */
  write(limits: ServerLimits): void {
    const text = textOf(limits);
    if (text === this.#text || this.#isUnusable) return;
    this.#text = text;
    const temporary = `${this.#path}.${process.pid}.tmp`;
    try {
      mkdirSync(dirname(this.#path), { recursive: true, mode: PRIVATE_FOLDER_MODE });
      writeFileSync(temporary, text, { mode: PRIVATE_FILE_MODE });
      renameSync(temporary, this.#path);
    } catch (error) {
      this.#giveUp(`cannot write ${this.#path}: ${causeOf(error)}.`);
    }
  }

  #giveUp(problem: string): void {
    this.#isUnusable = true;
    this.#warn(`${problem} The server's limits will be forgotten when this process ends.`);
  }
}

/** The limits of each server that logs to this folder. */
export function limitsIn(folder: string): (ServerLimits & { file: string })[] {
  const names = existsSync(join(folder, FOLDER)) ? readdirSync(join(folder, FOLDER)) : [];
  const files = names.filter((name) => name.endsWith(".json")).map((name) => join(folder, FOLDER, name));
  return files.flatMap((file) => {
    const limits = parseLimits(readFileSync(file, "utf8"));
    return limits ? { ...limits, file } : [];
  });
}

/** Undefined for a damaged file, which is only a cache and is written again. */
function parseLimits(text: string): ServerLimits | undefined {
  try {
    return limitsSchema.parse(JSON.parse(text.trim()));
  } catch {
    return undefined;
  }
}
