import type { CommandUnknownOpts } from "commander";
import { fullName } from "../../terminal/command.ts";
// What can be typed after each command, in terms that every shell can follow.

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

export function stopsOf(command: CommandUnknownOpts): Stop[] {
  const flags = command
    .createHelp()
    .visibleOptions(command)
    .map((option) => ({
      word: option.long ?? "",
      about: option.description,
      value:
        option.required || option.optional
          ? { words: plain(option.argChoices), files: NAMES_A_FILE.test(option.flags), servers: false }
          : undefined,
      takesSeveral: option.variadic,
    }));
  const words = [
    ...command.commands.map((it) => ({ word: it.name(), about: it.summary().replace(/\n.*/, "") })),
    ...command.registeredArguments.flatMap(({ argChoices }) => plain(argChoices)),
  ];
  const operands = { words, files: NAMES_A_FILE.test(command.usage()), servers: NAMES_A_SERVER.test(command.usage()) };
  return [{ path: fullName(command).split(" "), flags, operands }, ...command.commands.flatMap(stopsOf)];
}

export const programsOf = (stops: Stop[]): string[] => stops.flatMap(({ path }) => (path.length === 1 ? path : []));

/** The longest paths first, so that the first whose words were typed is the one that was reached. */
export const deepestFirst = (stops: Stop[]): Stop[] => stops.toSorted((a, b) => b.path.length - a.path.length);
