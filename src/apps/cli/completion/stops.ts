// What can be typed after each command, in terms that every shell can follow.

import { flagName } from "../../../util/flag.ts";
import { type CommandSpec, commandsIn } from "../../terminal/command.ts";

export interface Word {
  word: string;
  about: string;
}

/** What may stand in one place. With none of these, it is free text. */
export interface Candidates {
  words: Word[];
  files: boolean;
  servers: boolean;
}

export interface FlagWord extends Word {
  /** Absent for a switch. */
  value?: Candidates;
  /** Whether it takes each word up to the next flag. */
  takesSeveral: boolean;
}

export interface Stop {
  /** The program and the commands that lead here. */
  path: string[];
  flags: FlagWord[];
  operands: Candidates;
}

const NAMES_A_FILE = /\b(?:FILE|DIR|PATH|FLOW|OLD|NEW|COMMAND)\b/;
const NAMES_A_SERVER = /\b(?:NAME|SERVER|FLOW|OLD)\b/;

/** The folders in it are named for the servers. As all of the shells but fish write it. */
export const LOGS_FOLDER = `"\${STRETTO_HOME:-$HOME/.stretto}"/logs`;

const plain = (words: readonly string[] = []): Word[] => words.map((word) => ({ word, about: "" }));

export function stopsOf(program: CommandSpec): Stop[] {
  return commandsIn(program).map(({ path, spec: { flags = {}, operands = [], commands = [], usage = "" } }) => {
    const placeholders = `${operands.map(({ name }) => name).join(" ")} ${usage}`;
    const own = Object.entries(flags).map(([key, { takes, about, choices }]) => ({
      word: flagName(key),
      about,
      value: takes ? { words: plain(choices), files: NAMES_A_FILE.test(takes), servers: false } : undefined,
      takesSeveral: takes?.endsWith("...") ?? false,
    }));
    const builtIn = [["--help", "show the help"], ...(path.length === 1 ? [["--version", "show the version"]] : [])];
    return {
      path,
      flags: [...own, ...builtIn.map(([word = "", about = ""]) => ({ word, about, takesSeveral: false }))],
      operands: {
        words: [
          ...commands.map(({ name, summary }) => ({ word: name, about: summary })),
          ...operands.flatMap(({ choices }) => plain(choices)),
        ],
        files: NAMES_A_FILE.test(placeholders),
        servers: NAMES_A_SERVER.test(placeholders),
      },
    };
  });
}

export const programsOf = (stops: Stop[]): string[] => stops.flatMap(({ path }) => (path.length === 1 ? path : []));

/** The longest paths first, so that the first whose words were typed is the one that was reached. */
export const deepestFirst = (stops: Stop[]): Stop[] => stops.toSorted((a, b) => b.path.length - a.path.length);
