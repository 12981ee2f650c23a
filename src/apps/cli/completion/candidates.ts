// Answers the completion scripts. Tab's own parser is not used, since it never lets the shell offer files.

import { readdirSync, statSync } from "node:fs";
import { ShellCompDirective } from "@bomb.sh/tab";
import type { CommandUnknownOpts } from "commander";
import { dataLayout } from "../../../storage/files/home.ts";
import { shellWord } from "../../../util/text.ts";
import { CONSOLE_COMMAND } from "../../console/command.ts";
import { PROXY_COMMAND } from "../../proxy/help.ts";
import { print } from "../../terminal/output.ts";

const NAMES_A_FILE = /\b(?:FILE|DIR|PATH|FLOW|OLD|NEW|COMMAND)\b/;
const NAMES_A_SERVER = /\b(?:NAME|SERVER|FLOW|OLD)\b/;

interface Candidates {
  words: { word: string; about?: string }[];
  files: boolean;
}

/** Takes `SHELL PROGRAM complete -- WORD...`, whose last word is the one to complete. */
export function printCandidates(stretto: CommandUnknownOpts, [shell, name, , , ...typed]: string[]): void {
  const program = [PROXY_COMMAND, CONSOLE_COMMAND].find((other) => other.name() === name) ?? stretto;
  // Bash passes the `=` of `--flag=value` as a word, and the other shells pass the whole.
  const words = typed.flatMap((word) => (word === "=" ? [] : (/^(--[^=]+)=(.*)/s.exec(word)?.slice(1) ?? word)));
  const current = words.pop() ?? "";
  const candidates = candidatesAfter(program, words, current);
  for (const { word, about = "" } of candidates.words) {
    // Tab's script for zsh inserts a candidate without quoting it.
    if (word.startsWith(current)) print(`${shell === "zsh" ? shellWord(word) : word}\t${about}`);
  }
  print(`:${ShellCompDirective[candidates.files ? "ShellCompDirectiveDefault" : "ShellCompDirectiveNoFileComp"]}`);
}

function candidatesAfter(command: CommandUnknownOpts, before: string[], current: string): Candidates {
  const subcommand = command.commands.find((it) => it.name() === before[0]);
  if (subcommand) return candidatesAfter(subcommand, before.slice(1), current);
  if (before.includes("--")) return { words: [], files: true };
  const options = command.createHelp().visibleOptions(command);
  if (current.startsWith("-")) {
    return { words: options.map(({ long = "", description }) => ({ word: long, about: description })), files: false };
  }
  const flag = before.findLast((word) => word.startsWith("-"));
  const option = flag && options.find(({ long, short }) => flag === long || flag === short);
  if (option && (option.required || option.optional) && (option.variadic || flag === before.at(-1))) {
    return { words: (option.argChoices ?? []).map((word) => ({ word })), files: NAMES_A_FILE.test(option.flags) };
  }
  const values = [
    ...command.registeredArguments.flatMap(({ argChoices = [] }) => argChoices),
    ...(NAMES_A_SERVER.test(command.usage()) ? recordedServers() : []),
  ];
  const commands = command.commands.map((it) => ({ word: it.name(), about: it.summary().split("\n")[0] }));
  return { words: [...commands, ...values.map((word) => ({ word }))], files: NAMES_A_FILE.test(command.usage()) };
}

function recordedServers(): string[] {
  const { logsRoot } = dataLayout();
  const entries = statSync(logsRoot, { throwIfNoEntry: false })?.isDirectory()
    ? readdirSync(logsRoot, { withFileTypes: true })
    : [];
  return entries.filter((entry) => !entry.isFile()).map(({ name }) => name);
}
