import type { CommandUnknownOpts, Option } from "commander";
import { loadProgram } from "../../../src/apps/cli/program.ts";
import { CONSOLE_COMMAND } from "../../../src/apps/console/command.ts";
import { PROXY_COMMAND } from "../../../src/apps/proxy/help.ts";
import { fullName } from "../../../src/apps/terminal/command.ts";
import { parseProxyArgs } from "../../../src/integrations/proxy/options.ts";

const PARSERS: CommandUnknownOpts[] = [await loadProgram(), PROXY_COMMAND, CONSOLE_COMMAND];

/** Stops a command line once it has been parsed. */
const PARSED = new Error("parsed");
for (const parser of PARSERS) parser.hook("preAction", () => Promise.reject(PARSED));

function flagOf(option: Option, command: CommandUnknownOpts) {
  const help = command.createHelp();
  const key = option.name().replace(/-(.)/g, (_, letter) => letter.toUpperCase());
  const flag = {
    usage: help.optionTerm(option),
    about: help.optionDescription(option),
    takes: /<(.*)>|(\[.*\])/.exec(option.flags)?.slice(1).join(""),
    alias: option.short,
    choices: option.argChoices,
    fallback: option.defaultValue,
    required: option.mandatory,
  };
  return [key, flag] as const;
}

function examplesOf(command: CommandUnknownOpts): string[] {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help
    .split(/\nExamples?:\n {2}/)[1]
    .trimEnd()
    .split("\n  ");
}

/** What commander knows of a command, as plain data. */
function described(command: CommandUnknownOpts) {
  const options = command.options.filter(({ long }) => long !== "--version");
  return {
    name: command.name(),
    typed: fullName(command),
    summary: command.summary().split("\n")[0],
    description: command.description(),
    heading: command.helpGroup().replace(/:$/, "") || undefined,
    usage: command.usage(),
    examples: examplesOf(command),
    operands: command.registeredArguments.map((argument) => {
      const name = argument.name() + (argument.variadic ? "..." : "");
      return {
        name: argument.required ? `<${name}>` : `[${name}]`,
        about: argument.description,
        choices: argument.argChoices,
      };
    }),
    flags: Object.fromEntries(options.map((option) => flagOf(option, command))),
    hasCommands: command.commands.length > 0,
  };
}

const withDescendants = (command: CommandUnknownOpts): CommandUnknownOpts[] => [
  command,
  ...command.commands.flatMap(withDescendants),
];

export const PROGRAMS = PARSERS.map((parser) => ({ ...described(parser), commands: parser.commands.map(described) }));

/** Every program and command, named as it is typed. */
export const COMMANDS = PARSERS.flatMap(withDescendants).map(described);

/** The words of the first command of ours in a line of shell, if it has one. */
export function wordsOf(line: string): string[] | undefined {
  const command = /(?:^|\$\(|=\S+ |&& |\| )(stretto(?:-proxy|-console)?(?: .*|$))/.exec(line)?.[1];
  const words = command?.replace(/\)"$/, "").match(/"[^"]*"|'[^']*'|\S+/g);
  const end = words?.findIndex((word) => /^[>|&#]/.test(word)) ?? -1;
  return words?.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/^["']|["']$/g, ""));
}

/** Reads a command line as its program would, and runs nothing. Gives the error's message, if there is one. */
export async function refusalOf([name, ...argv]: string[]): Promise<string | undefined> {
  const words = argv.filter((word) => !["--help", "--version"].includes(word));
  if (words.length === 0 && name !== "stretto-console") return undefined;
  try {
    if (name === "stretto-proxy") parseProxyArgs(words);
    else if (words.join(" ") !== "hook")
      await PARSERS.find((it) => it.name() === name)?.parseAsync(words, { from: "user" });
  } catch (error) {
    if (error !== PARSED) return (error as Error).message;
  }
  return undefined;
}
