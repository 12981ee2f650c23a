// Commander, set up with our help layout and our usage errors.
import { Command, type CommandUnknownOpts, Help, Option, type OptionValues, type ParseOptionsResult } from "commander";
import type { ProxyFlag } from "../../integrations/proxy/flags.ts";
import { StrettoError } from "../../util/errors.ts";
import { missingValue, unknownFlag } from "../../util/flag.ts";
import { closest } from "../../util/spelling.ts";
import { VERSION } from "../../util/version.ts";

/** A longer term stands on a line of its own, so that it does not push every description to the right. */
const MAX_TERM_COLUMNS = 28;

export type FlagGroup = Pick<CommandUnknownOpts, "options" | "opts">;
export type FlagsOf<Group extends FlagGroup> = ReturnType<Group["opts"]>;
type Merged<Groups> = Groups extends [infer First extends FlagGroup, ...infer Rest]
  ? FlagsOf<First> & Merged<Rest>
  : unknown;

/** Starts a command that has the flags of `groups`. A group is a command that only holds flags. */
export function commandWith<Groups extends FlagGroup[]>(
  ...groups: Groups
): Command<[], { [Key in keyof Merged<Groups>]: Merged<Groups>[Key] }> {
  return new CheckedCommand(groups.flatMap((group) => group.options));
}

/** An option with the description and the parser of one of the proxy's flags. */
export function proxyOption<Usage extends string, Value>(usage: Usage, { about, read, choices }: ProxyFlag<Value>) {
  const option = new Option(usage, about);
  return (choices ? option.choices(choices) : option).argParser<Value>(read);
}

/** What a list of commands shows of each. */
export interface CommandSummary {
  name: string;
  summary: string;
  /** The first stands in the list, so it is short. */
  examples: string[];
}

/** Names a command and completes its help. The description that it has follows the summary. */
export function listed<Listed extends CommandUnknownOpts>(
  command: Listed,
  { name, summary, examples }: CommandSummary,
) {
  return command
    .name(name)
    .summary(`${summary}\n$ ${examples[0]}`)
    .description(`${summary.replace(/^./, (letter) => letter.toUpperCase())}. ${command.description()}`.trimEnd())
    .addHelpText("after", `\nExample${examples.length > 1 ? "s" : ""}:\n  ${examples.join("\n  ")}`);
}

export function asProgram<Program extends CommandUnknownOpts>(command: Program, listing: CommandSummary) {
  return listed(command, listing).version(VERSION, "-V, --version", "show the version").enablePositionalOptions();
}

/** A command's name as it is typed: `stretto hook install`. */
export function fullName(command: CommandUnknownOpts): string {
  return command.parent ? `${fullName(command.parent)} ${command.name()}` : command.name();
}

class CheckedCommand<Flags extends OptionValues> extends Command<[], Flags> {
  constructor(options: Option[]) {
    super();
    for (const option of options) this.addOption(option);
    this.helpOption("-h, --help", "show this help").helpCommand(false).configureHelp(HELP_LAYOUT);
    this.configureOutput({ outputError() {} }).exitOverride((error) => {
      throw error.exitCode === 0 || error.code === "commander.help" ? error : this.#reworded(error.message);
    });
  }

  /** Commander would take `--out --json` for a file's name, and hide a typo behind a missing required flag. */
  override parseOptions(args: string[]): ParseOptionsResult {
    const words = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    for (const [index, word] of words.entries()) {
      const option = this.options.find(({ long, short }) => word === long || word === short);
      const lacksValue = option?.required && (words[index + 1] ?? "--").startsWith("--");
      if (lacksValue) throw missingValue(word, option.flags.replace(/.*<|>/g, ""));
    }
    const parsed = super.parseOptions(args);
    const [subcommand] = this.commands.length > 0 ? parsed.operands : [];
    if (subcommand !== undefined) this.#checkSubcommand(subcommand);
    else if (!words.includes("--help") && !words.includes("-h")) this.#checkWords(words, parsed.unknown);
    return parsed;
  }

  #checkSubcommand(word: string): void {
    const names = this.commands.map((command) => command.name());
    if (names.includes(word)) return;
    const near = closest(word, names);
    throw new StrettoError(`unknown command "${word}"`, near ? `Did you mean ${near}?` : this.#seeHelp());
  }

  #checkWords(words: string[], [unknown]: string[]): void {
    const known = [...this.options.flatMap(({ long }) => long ?? []), "--help"];
    if (unknown !== undefined) throw unknownFlag(unknown, known, fullName(this));
    // An unset shell variable would otherwise stand for the current folder, or for every server's logs.
    if (words.includes("")) throw new StrettoError("an argument is empty", this.#seeHelp());
  }

  /** One of commander's errors, in the words that the proxy uses for the same mistake. */
  #reworded(message: string): StrettoError {
    const [, flag, value, advice] = /(--[\w-]+) \S+' argument '(.*)' is invalid\. (.*)/s.exec(message) ?? [];
    if (!advice) return new StrettoError(message.replace(/^error: |\.$| <[^>]+>(?=')/g, ""), this.#seeHelp());
    return new StrettoError(`${flag} cannot be "${value}"`, advice.replace("Allowed choices are", "Give one of"));
  }

  #seeHelp(): string {
    return `See ${fullName(this)} --help.`;
  }
}

const HELP_LAYOUT: Partial<Help> = {
  subcommandTerm: (subcommand) => subcommand.name(),
  optionTerm: ({ flags }) => flags.replace(/[<>]/g, ""),
  optionDescription: ({ description, mandatory, defaultValue }) =>
    `${description}${mandatory ? " (required)" : ""}${defaultValue === undefined ? "" : ` (default: ${defaultValue})`}`,
  formatItem(term, widest, description, help) {
    const width = Math.min(widest, MAX_TERM_COLUMNS);
    const row = (left: string) => Help.prototype.formatItem.call(help, left, width, description, help);
    return term.length > width ? `  ${term}\n${row("")}` : row(term);
  },
};
