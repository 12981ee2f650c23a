import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { type ParseError, parse as parseJsonc } from "jsonc-parser";
import { isJsonObject } from "../core/json/json.ts";
import type { Layer, SyntaxName } from "../hosts/host.ts";
import { decodeText } from "../storage/files/encoding.ts";
import { causeOf, errorCode } from "../util/errors.ts";

const MAX_FILE_BYTES = 32 * 2 ** 20;

/** Reads a host's files, and can tell by one `stat` of each whether any has changed since. */
export class RuleFiles {
  readonly #stamps = new Map<string, string>();

  hasChanged(): boolean {
    for (const [path, stamp] of this.#stamps) if (stampOf(path) !== stamp) return true;
    return false;
  }

  readonly text = (path: string): string | undefined =>
    this.#open(path, (stats) => {
      // Reading a pipe would hold the agent's result. A sandbox masks a file with /dev/null, which reads as empty.
      if (stats.isCharacterDevice()) return "";
      if (!stats.isFile()) throw new Error("it is not a plain file");
      if (stats.size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`);
      return decodeText(readFileSync(path));
    });

  readonly read = (paths: string[], syntax: SyntaxName): Layer[] =>
    [...new Set(paths)].flatMap((path) => {
      const text = this.text(path);
      return text === undefined ? [] : [parse(path, text, syntax)];
    });

  readonly list = (path: string, ending: string): string[] => {
    const paths = this.#open(path, (stats) =>
      stats.isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path],
    );
    return paths?.filter((found) => found.endsWith(ending)).sort() ?? [];
  };

  #open<Content>(path: string, read: (stats: Stats) => Content): Content | undefined {
    // Taken first, so that a change during the read is seen the next time.
    if (!this.#stamps.has(path)) this.#stamps.set(path, stampOf(path));
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats && read(stats);
    } catch (error) {
      if (errorCode(error) === "ENOTDIR") return undefined;
      throw new Error(`cannot read ${path}: ${causeOf(error)}`);
    }
  }
}

/** Takes comments and trailing commas in any JSON, since the rules in such a file are still what the user wants. */
export function parse(origin: string, text: string, syntax: SyntaxName): Layer {
  const unreadable = (cause: string) => new Error(`cannot read ${origin}: ${cause}`);
  let settings: unknown;
  if (syntax === "toml") {
    // Loaded only by a proxy whose host has such files.
    const toml: typeof import("toml-eslint-parser") = createRequire(import.meta.url)("toml-eslint-parser");
    try {
      settings = toml.getStaticTOMLValue(toml.parseTOML(text, { tomlVersion: "1.1" }));
    } catch (error) {
      throw unreadable(error instanceof toml.ParseError ? `line ${error.lineNumber} is not TOML` : causeOf(error));
    }
  } else {
    const errors: ParseError[] = [];
    settings = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
    if (errors[0]) throw unreadable(`line ${text.slice(0, errors[0].offset).split("\n").length} is not JSON`);
  }
  if (!isJsonObject(settings)) throw unreadable("it does not hold settings");
  return { origin, settings };
}

function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "missing";
  } catch {
    return "unreadable";
  }
}
