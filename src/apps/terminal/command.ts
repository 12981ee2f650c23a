// A command as data. The parser, the help, the completion scripts and the reference page are all made from it.
import { Argument, Command, Help, Option } from "commander";
import { type Flag, type FlagTable, flagName, readValue } from "../../util/flag.ts";
import { VERSION } from "../../util/version.ts";

/** A longer term stands on a line of its own, so that it does not push every description to the right. */
const MAX_TERM_COLUMNS = 28;

export interface Operand {
  /** As in the usage line: `<FILE>`, `[NAME]`, `[SERVER...]`. */
  name: string;
  about: string;
  choices?: readonly string[];
}

/** What a list of commands shows of each. */
export interface Listing {
  name: string;
  summary: string;
  /** The first stands in the list, so it is short. */
  examples: string[];
  heading?: string;
}

/** What it takes to run a command. */
export interface Definition {
  /** Follows the summary in the command's own help. */
  details?: string;
  usage?: string;
  operands?: Operand[];
  flags?: FlagTable;
  commands?: CommandSpec[];
  /** Gets each operand, and then the flags' values. */
  run?(...given: unknown[]): Promise<void>;
}

export type CommandSpec = Listing & Definition;

/** The summary as a sentence, and the details. */
export function descriptionOf({ summary, details }: CommandSpec): string {
  return `${summary.replace(/^./, (letter) => letter.toUpperCase())}.${details ? ` ${details}` : ""}`;
}

/** A command and all below it, each with the words that name it. */
export function commandsIn(spec: CommandSpec, above: string[] = []): { path: string[]; spec: CommandSpec }[] {
  const path = [...above, spec.name];
  return [{ path, spec }, ...(spec.commands ?? []).flatMap((command) => commandsIn(command, path))];
}

export function aboutFlag({ about, fallback, required }: Flag<unknown>): string {
  return `${about}${required ? " (required)" : ""}${fallback === undefined ? "" : ` (default: ${fallback})`}`;
}

/** `-y, --yes`, `--out FILE`. */
export function flagUsage(key: string, { alias, takes }: Flag<unknown>): string {
  return `${alias ? `${alias}, ` : ""}${flagName(key)}${takes ? ` ${takes}` : ""}`;
}

/** The parser of a whole program. It throws where it would exit, and prints only help and the version. */
export function parserOf(spec: CommandSpec): Command {
  return commandOf(spec).version(VERSION, "-V, --version", "show the version").enablePositionalOptions();
}

function commandOf(spec: CommandSpec): Command {
  const { name, summary, examples, heading, usage, operands = [], flags = {}, commands = [], run } = spec;
  const options = new Map(Object.entries(flags).map(([key, flag]) => [optionOf(key, flag), { key, flag }]));
  const command = new Command(name)
    .summary(`${summary}\n$ ${examples[0]}`)
    .description(descriptionOf(spec))
    .helpOption("-h, --help", "show this help")
    .helpCommand(false)
    .addHelpText("after", `\nExample${examples.length > 1 ? "s" : ""}:\n  ${examples.join("\n  ")}`)
    .configureOutput({ outputError() {} })
    .configureHelp({
      subcommandTerm: (subcommand) => subcommand.name(),
      optionDescription: (option) => option.description,
      optionTerm(option) {
        const own = options.get(option);
        return own ? flagUsage(own.key, own.flag) : option.flags;
      },
      formatItem(term, widest, description, help) {
        const width = Math.min(widest, MAX_TERM_COLUMNS);
        const row = (left: string) => Help.prototype.formatItem.call(help, left, width, description, help);
        return term.length > width ? `  ${term}\n${row("")}` : row(term);
      },
    })
    .exitOverride();
  if (heading) command.helpGroup(`${heading}:`);
  if (usage) command.usage(usage);
  for (const { name, about, choices } of operands) {
    const argument = new Argument(name, about);
    command.addArgument(choices ? argument.choices(choices) : argument);
  }
  for (const option of options.keys()) command.addOption(option);
  for (const subcommand of commands) command.addCommand(commandOf(subcommand));
  return run ? command.action(run) : command;
}

function optionOf(key: string, flag: Flag<unknown>): Option {
  const { takes, fallback, required = false, conflicts = [], heading } = flag;
  const value = takes?.startsWith("[") ? takes : takes && `<${takes.endsWith("...") ? "value..." : "value"}>`;
  const option = new Option(flagUsage(key, { ...flag, takes: value }), aboutFlag(flag));
  // `--no-features` is a switch of its own, and not the opposite of another flag.
  option.negate = false;
  if (takes) option.argParser((text, earlier) => readValue(key, flag, text, earlier));
  if (heading) option.helpGroup(`${heading}:`);
  return option.default(fallback).makeOptionMandatory(required).conflicts(conflicts);
}
